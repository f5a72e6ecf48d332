#include "codec/column_type.h"

#include "base/arith.h"

#include <string.h>

const rnt_column_type *rnt_column_type_find(unsigned id)
{
    static const rnt_column_type types[] = {
        [0x00] = {"Bit", RNT_FAMILY_INTEGER, RNT_PACKING_BIT, 1, 1, RNT_TYPE_BOOL},
        [0x01] = {"Byte", RNT_FAMILY_BYTE, RNT_PACKING_PLAIN, 8, 8, RNT_TYPE_BYTE},
        [0x02] = {"Char", RNT_FAMILY_INTEGER, RNT_PACKING_PLAIN, 8, 8, RNT_TYPE_CHAR},
        [0x03] = {"Int8", RNT_FAMILY_INTEGER, RNT_PACKING_PLAIN, 8, 8, RNT_TYPE_I8},
        [0x04] = {"UInt8", RNT_FAMILY_INTEGER, RNT_PACKING_PLAIN, 8, 8, RNT_TYPE_U8},
        [0x05] = {"Int16", RNT_FAMILY_INTEGER, RNT_PACKING_PLAIN, 16, 16, RNT_TYPE_I16},
        [0x06] = {"UInt16", RNT_FAMILY_INTEGER, RNT_PACKING_PLAIN, 16, 16, RNT_TYPE_U16},
        [0x07] = {"Int32", RNT_FAMILY_INTEGER, RNT_PACKING_PLAIN, 32, 32, RNT_TYPE_I32},
        [0x08] = {"UInt32", RNT_FAMILY_INTEGER, RNT_PACKING_PLAIN, 32, 32, RNT_TYPE_U32},
        [0x09] = {"Int64", RNT_FAMILY_INTEGER, RNT_PACKING_PLAIN, 64, 64, RNT_TYPE_I64},
        [0x0A] = {"UInt64", RNT_FAMILY_INTEGER, RNT_PACKING_PLAIN, 64, 64, RNT_TYPE_U64},
        [0x0B] = {"Real16", RNT_FAMILY_REAL, RNT_PACKING_PLAIN, 16, 16, RNT_TYPE_NONE},
        [0x0C] = {"Real32", RNT_FAMILY_REAL, RNT_PACKING_PLAIN, 32, 32, RNT_TYPE_F32},
        [0x0D] = {"Real64", RNT_FAMILY_REAL, RNT_PACKING_PLAIN, 64, 64, RNT_TYPE_F64},
        [0x0E] = {"Index32", RNT_FAMILY_INDEX, RNT_PACKING_PLAIN, 32, 32, RNT_TYPE_U32},
        [0x0F] = {"Index64", RNT_FAMILY_INDEX, RNT_PACKING_PLAIN, 64, 64, RNT_TYPE_U64},
        [0x10] = {"Switch", RNT_FAMILY_SWITCH, RNT_PACKING_SWITCH, 96, 96, RNT_TYPE_U64},
        [0x11] = {"SplitInt16", RNT_FAMILY_INTEGER, RNT_PACKING_ZIGZAG, 16, 16, RNT_TYPE_I16},
        [0x12] = {"SplitUInt16", RNT_FAMILY_INTEGER, RNT_PACKING_SPLIT, 16, 16, RNT_TYPE_U16},
        [0x13] = {"SplitInt32", RNT_FAMILY_INTEGER, RNT_PACKING_ZIGZAG, 32, 32, RNT_TYPE_I32},
        [0x14] = {"SplitUInt32", RNT_FAMILY_INTEGER, RNT_PACKING_SPLIT, 32, 32, RNT_TYPE_U32},
        [0x15] = {"SplitInt64", RNT_FAMILY_INTEGER, RNT_PACKING_ZIGZAG, 64, 64, RNT_TYPE_I64},
        [0x16] = {"SplitUInt64", RNT_FAMILY_INTEGER, RNT_PACKING_SPLIT, 64, 64, RNT_TYPE_U64},
        [0x17] = {"SplitReal16", RNT_FAMILY_REAL, RNT_PACKING_SPLIT, 16, 16, RNT_TYPE_NONE},
        [0x18] = {"SplitReal32", RNT_FAMILY_REAL, RNT_PACKING_SPLIT, 32, 32, RNT_TYPE_F32},
        [0x19] = {"SplitReal64", RNT_FAMILY_REAL, RNT_PACKING_SPLIT, 64, 64, RNT_TYPE_F64},
        [0x1A] = {"SplitIndex32", RNT_FAMILY_INDEX, RNT_PACKING_DELTA, 32, 32, RNT_TYPE_U32},
        [0x1B] = {"SplitIndex64", RNT_FAMILY_INDEX, RNT_PACKING_DELTA, 64, 64, RNT_TYPE_U64},
        [0x1C] = {"Real32Trunc", RNT_FAMILY_REAL, RNT_PACKING_TRUNCATED, 10, 31, RNT_TYPE_F32},
        [0x1D] = {"Real32Quant", RNT_FAMILY_REAL, RNT_PACKING_QUANTISED, 1, 32, RNT_TYPE_NONE},
    };
    return id < RNT_COUNT(types) ? &types[id] : NULL;
}

unsigned rnt_column_type_id(const rnt_column_type *type)
{
    return (unsigned)(type - rnt_column_type_find(0));
}

const rnt_column_type *rnt_column_type_named(const char *name)
{
    const rnt_column_type *type;
    for (unsigned id = 0; (type = rnt_column_type_find(id)) && strcmp(type->name, name) != 0; id++)
        continue;
    return type;
}

rnt_column_format rnt_column_format_default(rnt_family family, rnt_type type, bool split)
{
    rnt_column_format format = {0};
    const rnt_column_type *row;
    for (unsigned id = 0; (row = rnt_column_type_find(id)); id++)
        if (row->family == family && row->type == type && (!format.type || (split && rnt_column_type_is_split(row))))
            format = (rnt_column_format){.type = row, .bits = row->max_bits};
    return format;
}

bool rnt_column_format_equal(const rnt_column_format *a, const rnt_column_format *b)
{
    return a->type == b->type && a->bits == b->bits && a->has_range == b->has_range && a->min == b->min &&
           a->max == b->max;
}

rnt_family rnt_type_family(rnt_type type)
{
    if (type == RNT_TYPE_F32 || type == RNT_TYPE_F64)
        return RNT_FAMILY_REAL;
    return type == RNT_TYPE_BYTE ? RNT_FAMILY_BYTE : RNT_FAMILY_INTEGER;
}
