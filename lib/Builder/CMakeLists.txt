add_histo_component(HistoBuilder
  Builder.cpp
  Convert.cpp
  Counts.cpp
  Descriptor.cpp
  Edges.cpp
  FunctionBuilder.cpp
  Indices.cpp
  Launch.cpp
  OrderOps.cpp
  Producer.cpp
  Rows.cpp
  Steps.cpp
  USES HistoCompiler)
