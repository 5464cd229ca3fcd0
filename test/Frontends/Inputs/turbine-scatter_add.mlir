// Exported by iree-turbine 3.9: torch.zeros(64).scatter_add(0, ids, weights).
module @module {
  func.func @main(%arg0: !torch.vtensor<[65536],si64>, %arg1: !torch.vtensor<[65536],f32>) -> !torch.vtensor<[64],f32> attributes {torch.assume_strict_symbolic_shapes} {
    %int64 = torch.constant.int 64
    %0 = torch.prim.ListConstruct %int64 : (!torch.int) -> !torch.list<int>
    %none = torch.constant.none
    %none_0 = torch.constant.none
    %cpu = torch.constant.device "cpu"
    %false = torch.constant.bool false
    %1 = torch.aten.zeros %0, %none, %none_0, %cpu, %false : !torch.list<int>, !torch.none, !torch.none, !torch.Device, !torch.bool -> !torch.vtensor<[64],f32>
    %int0 = torch.constant.int 0
    %2 = torch.aten.scatter_add %1, %int0, %arg0, %arg1 : !torch.vtensor<[64],f32>, !torch.int, !torch.vtensor<[65536],si64>, !torch.vtensor<[65536],f32> -> !torch.vtensor<[64],f32>
    return %2 : !torch.vtensor<[64],f32>
  }
}
