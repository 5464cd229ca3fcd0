add_histo_component(HistoCAPI
  Call.cpp
  Compile.cpp
  ProgramCache.cpp
  USES HistoBuilder)
