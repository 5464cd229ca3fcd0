add_histo_component(HistoCAPI
  Builder.cpp
  Call.cpp
  Compile.cpp
  Descriptor.cpp
  ProgramCache.cpp
  USES HistoCompiler)
