add_histo_component(HistoCompiler
  HostJIT.cpp
  Program.cpp
  Session.cpp
  Signature.cpp
  USES HistoPipelines HistoRuntime MLIRExecutionEngine
  MLIR MLIRParser)
