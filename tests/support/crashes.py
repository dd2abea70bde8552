"""Reports whose code really crashes a release."""

from tests.support.reruns import fence

# GlobalOpt in 19 shrinks the pointer to a flag, and leaves atomic accesses of one bit. 22 does not.
ATOMIC_FLAG = """
@table = internal global ptr null

declare noalias ptr @malloc(i64) allockind("alloc,uninitialized") allocsize(0)

define void @open_table() {
  %memory = call ptr @malloc(i64 16)
  store atomic ptr %memory, ptr @table seq_cst, align 8
  ret void
}

define i1 @is_closed() {
  %now = load atomic ptr, ptr @table seq_cst, align 8
  %closed = icmp eq ptr %now, null
  ret i1 %closed
}
"""
# NVPTX in 15 cannot select an alloca of a variable size. 19 can.
VARIABLE_ALLOCA = """
target triple = "nvptx64-nvidia-cuda"

define void @buffer(i64 %size) {
  %bytes = alloca i8, i64 %size
  store volatile i8 1, ptr %bytes
  ret void
}
"""
# InferAddressSpaces in 22 leaves a null operand in the phi, and a later pass dies of it.
NULL_OPERAND = """
target triple = "nvptx64-nvidia-cuda"

define ptr @pick() {
start:
  %slot = alloca i32
  br label %middle
middle:
  %nothing = phi ptr [ null, %start ]
  br i1 false, label %end, label %detour
detour:
  br label %end
end:
  %chosen = phi ptr [ %slot, %detour ], [ %nothing, %middle ]
  ret ptr %chosen
}
"""
LLC_FOR_PTX = "llc -mcpu=sm_70 -mattr=+ptx73 test.ll"


def padded(ir, functions=6, length=38):
    """With functions that have nothing to do with the crash."""
    for number in range(functions):
        sums = [f"  %v{at + 1} = {'add' if at % 2 else 'mul'} i32 %v{at}, {at + 3}" for at in range(length)]
        ir += "\n".join(["", f"define i32 @pad{number}(i32 %v0) {{", *sums, f"  ret i32 %v{length}", "}", ""])
    return ir


def ir_report(ir, command):
    return fence(ir, "llvm") + fence(f"$ {command}")
