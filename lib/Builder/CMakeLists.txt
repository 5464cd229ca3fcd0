add_histo_component(HistoBuilder
  Builder.cpp
  Convert.cpp
  Counts.cpp
  Descriptor.cpp
  Edges.cpp
  FunctionBuilder.cpp
  Launch.cpp
  OrderOps.cpp
  Producer.cpp
  USES HistoCompiler)
