add_histo_component(HistoBuilder
  ArgumentBuilder.cpp
  Builder.cpp
  CheckedSums.cpp
  Descriptor.cpp
  EvenEdges.cpp
  OrderOps.cpp
  Producer.cpp
  USES HistoCompiler)
