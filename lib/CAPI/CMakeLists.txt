add_histo_component(HistoCAPI
  AfterCount.cpp
  ArgumentBuilder.cpp
  Builder.cpp
  Call.cpp
  CheckedSums.cpp
  Compile.cpp
  Descriptor.cpp
  EvenEdges.cpp
  Producer.cpp
  ProgramCache.cpp
  USES HistoCompiler)
