/* Mutations that leave the input of fuzz_pack a directory that may be accepted: .schema.json stays JSON, and a column
 * file keeps its length. */
#include "base/arith.h"
#include "base/buf.h"
#include "base/scope.h"
#include "pack_input.h"
#include "target.h"

#include <json.h>

RNT_DEFINE_AUTO(json_object, json_object_put)

/* For each key that pack reads, values that mean something to it. */
static const char vocabulary[] =
    "{'kind':['leaf','list','optional','string','bytes','array','record','variant'],"
    "'size':[0,1,2,3,65536,4294967296,36028797018963968],'entries':[0,1,2,4294967296,36028797018963968],"
    "'type':['','float','double','bool','char','std::byte','std::int8_t','std::uint32_t','std::uint64_t','Class',"
    "'std::string','std::bitset<3>','std::array<float,0>','std::array<char,2>','std::vector<char>','std::set<float>',"
    "'std::optional<float>','std::unique_ptr<float>','std::atomic<float>','std::variant<float>','std::tuple<>',"
    "'ROOT::RNTupleCardinality<std::uint32_t>','ROOT::RNTupleCardinality<std::uint64_t>'],"
    "'name':['','x','_0','_1',':_0','a%b','\xFF'],'projected_from':['','x'],'struct_of_arrays':[true],"
    "'type_alias':['Double32_t'],'description':['\xFF\\u0001'],'type_version':[4294967295],'type_checksum':[0],"
    "'wraps':[[{}],[{'type':'Enum'}],[{'type':'std::atomic<Enum>'},{'type':'Enum'}]],"
    "'item':[{'kind':'leaf'},{'kind':'record','type':'Empty'},{'kind':'array','size':0,'item':{'kind':'leaf'}}],"
    "'fields':[[],[{'name':'x','kind':'record'}]],'omitted':[[{}],[{'name':'x'}]],"
    "'encodings':[[{'type':'Real16'}],[{'type':'Real32'}],[{'type':'Real32Trunc','bits':10}],[{}],"
    "[{'type':'Real32Quant','bits':8,'range':[0,1]}]],'bits':[0,1,31,32,64],'range':[[0,0],[1,0],[-1e308,1e308]]}";

/* A member of an object. */
typedef struct slot {
    json_object *object, *value;
    const char *key;
} slot;

static size_t pick(unsigned *seed, size_t n)
{
    return (size_t)rand_r(seed) % n;
}

static void list_slots(json_object *node, rnt_buf *slots)
{
    for (size_t i = 0; json_object_is_type(node, json_type_array) && i < json_object_array_length(node); i++)
        list_slots(json_object_array_get_idx(node, i), slots);
    if (!json_object_is_type(node, json_type_object))
        return;
    json_object_object_foreach(node, key, value)
    {
        slot found = {node, value, key};
        RNT_BUF_PUSH(slots, found);
        list_slots(value, slots);
    }
}

static slot pick_slot(unsigned *seed, json_object *top)
{
    RNT_AUTO_BUF slots = {0};
    list_slots(top, &slots);
    return slots.bytes ? ((slot *)slots.data)[pick(seed, RNT_BUF_COUNT(&slots, slot))] : (slot){0};
}

static json_object *copy_of(json_object *value)
{
    json_object *copy = NULL;
    json_object_deep_copy(value, &copy, NULL);
    return copy;
}

static void mutate_json(unsigned *seed, json_object *top)
{
    RNT_AUTO(json_object) *words = json_tokener_parse(vocabulary);
    slot to = pick_slot(seed, top), from = pick_slot(seed, top), word;
    if (!to.object)
        return;
    switch (pick(seed, 8)) {
    case 0:
        json_object_object_del(to.object, to.key);
        break;
    case 1:
        json_object_object_add(to.object, to.key, copy_of(from.value));
        break;
    case 2:
        json_object_object_add(to.object, from.key, copy_of(from.value));
        break;
    case 3: /* a field becomes an item or a member of another */
        if (json_object_is_type(to.value, json_type_array))
            json_object_array_add(to.value, copy_of(from.object));
        else
            json_object_object_add(to.object, "item", copy_of(from.object));
        break;
    default:
        do
            word = pick_slot(seed, words);
        while (word.object != words);
        word.value = json_object_array_get_idx(word.value, pick(seed, json_object_array_length(word.value)));
        json_object_object_add(to.object, word.key, copy_of(word.value));
    }
}

/* Puts `text` in the place of the `old_bytes` bytes at `at`, if it fits. */
static size_t splice_text(uint8_t *data, size_t bytes, size_t max_bytes, size_t at, size_t old_bytes, const char *text)
{
    size_t new_bytes = strlen(text);
    if (bytes - old_bytes + new_bytes > max_bytes)
        return bytes;
    memmove(data + at + new_bytes, data + at + old_bytes, bytes - at - old_bytes);
    memcpy(data + at, text, new_bytes); /* NOLINT(bugprone-not-null-terminated-result) */
    return bytes - old_bytes + new_bytes;
}

static size_t mutate_schema(unsigned *seed, uint8_t *data, size_t bytes, size_t max_bytes, const input_file *file)
{
    RNT_AUTO_FREE char *text = strndup((const char *)file->data, file->bytes);
    RNT_AUTO(json_object) *top = json_tokener_parse(text);
    if (!top)
        return LLVMFuzzerMutate(data, bytes, max_bytes);
    mutate_json(seed, top);
    return splice_text(data, bytes, max_bytes, (size_t)(file->data - data), file->bytes,
                       json_object_to_json_string_ext(top, JSON_C_TO_STRING_PLAIN));
}

static size_t mutate_suffix(unsigned *seed, uint8_t *data, size_t bytes, size_t max_bytes, const input_file *file)
{
    static const char *const others[] = {"offsets", "offsets2", "offsets3", "tags", "index", "F32"};
    const rnt_type_info *type = rnt_type_describe((rnt_type)pick(seed, 2 * (size_t)RNT_TYPE_F64));
    const char *dot = strrchr(file->path, '.');
    size_t old_bytes = dot ? strlen(dot + 1) : 0;
    return splice_text(data, bytes, max_bytes, (size_t)(file->data - data) - 1 - old_bytes, old_bytes,
                       type ? type->suffix : others[pick(seed, RNT_COUNT(others))]);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t max_bytes, unsigned seed)
{
    input_file any = {0}, schema = {0};
    size_t n_files = 0;
    for (input_file file = {.data = data}; next_file(&file, data + bytes);) {
        if (strcmp(file.path, SCHEMA_PATH) == 0)
            schema = file;
        if (pick(&seed, ++n_files) == 0)
            any = file;
    }
    size_t choice = n_files ? pick(&seed, 16) : 0;
    if (choice < 3)
        return LLVMFuzzerMutate(data, bytes, max_bytes);
    if (choice == 3) {
        *data = (uint8_t)pick(&seed, 256);
    } else if (choice == 4) {
        return mutate_suffix(&seed, data, bytes, max_bytes, &any);
    } else if (choice < 12 && schema.data) {
        return mutate_schema(&seed, data, bytes, max_bytes, &schema);
    } else if (any.bytes) {
        size_t at = pick(&seed, any.bytes), window = RNT_MIN(any.bytes - at, 8U);
        LLVMFuzzerMutate(data + (any.data - data) + at, window, window);
    }
    return bytes;
}
