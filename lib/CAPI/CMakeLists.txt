add_histo_component(HistoCAPI LIGHT
  Call.cpp
  Compile.cpp
  Descriptor.cpp
  USES HistoCompiler)
