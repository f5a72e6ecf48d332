/* The types of the elements of column files. */
#include "base/arith.h"
#include "rntuple.h"

const rnt_type_info *rnt_type_describe(rnt_type type)
{
    static const rnt_type_info types[] = {
        [RNT_TYPE_BOOL] = {"bool", "|b1", "bool", 1},        [RNT_TYPE_CHAR] = {"char", "|u1", "char", 1},
        [RNT_TYPE_BYTE] = {"byte", "|u1", "std::byte", 1},   [RNT_TYPE_I8] = {"i8", "|i1", "std::int8_t", 1},
        [RNT_TYPE_U8] = {"u8", "|u1", "std::uint8_t", 1},    [RNT_TYPE_I16] = {"i16", "<i2", "std::int16_t", 2},
        [RNT_TYPE_U16] = {"u16", "<u2", "std::uint16_t", 2}, [RNT_TYPE_I32] = {"i32", "<i4", "std::int32_t", 4},
        [RNT_TYPE_U32] = {"u32", "<u4", "std::uint32_t", 4}, [RNT_TYPE_I64] = {"i64", "<i8", "std::int64_t", 8},
        [RNT_TYPE_U64] = {"u64", "<u8", "std::uint64_t", 8}, [RNT_TYPE_F32] = {"f32", "<f4", "float", 4},
        [RNT_TYPE_F64] = {"f64", "<f8", "double", 8},
    };
    return type != RNT_TYPE_NONE && (size_t)type < RNT_COUNT(types) ? &types[type] : NULL;
}
