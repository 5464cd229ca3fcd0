add_histo_component(HistoCAPI
  AfterCount.cpp
  ArgumentBuilder.cpp
  Builder.cpp
  Call.cpp
  Compile.cpp
  Descriptor.cpp
  EvenEdges.cpp
  Producer.cpp
  ProgramCache.cpp
  WideSums.cpp
  USES HistoCompiler)
