#include "common/protocol/placement.h"

#include "common/protocol/wire.h"

enum {
    FORMAT = 1,
    UNPLACED = G_MAXUINT16,
    IDENTITY_BYTES = 10,
    NAMES_BATCH = 256
};

static const char what[] = "the placement of a task's matches";

static TlPlacement *
placement_alloc(void)
{
    TlPlacement *placement = g_new0(TlPlacement, 1);
    placement->tags = tl_names_new(TRUE);
    placement->identities = tl_names_new(FALSE);
    return placement;
}

void
tl_placement_free(TlPlacement *placement)
{
    if (placement == NULL)
        return;
    tl_names_free(placement->tags);
    tl_names_free(placement->identities);
    g_free(placement->identity_shards);
    g_free(placement->match_shards);
    g_free(placement->needs);
    g_free(placement->need_shards);
    g_free(placement->plan_tags);
    g_free(placement);
}

static void
copy_names(TlNames *to, const TlNames *from)
{
    for (guint32 i = 0; i < tl_names_count(from); i++)
        tl_names_add(to, tl_names_get(from, i));
}

/* By match. The digest is stored, so it must be the same in every release. */
static guint32 *
number_identities(TlPlacement *placement, const TlPlan *plan)
{
    guint32 *numbers = g_new(guint32, placement->match_count);
    g_autoptr(GString) identity = g_string_new(NULL);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    for (guint32 match = 0; match < placement->match_count; match++) {
        guint8 digest[16];
        gsize size = sizeof digest;
        tl_plan_append_identity(plan, match, g_string_truncate(identity, 0));
        g_checksum_reset(checksum);
        g_checksum_update(checksum, (const guchar *)identity->str, (gssize)identity->len);
        g_checksum_get_digest(checksum, digest, &size);
        numbers[match] = tl_names_add(placement->identities, (TlText){(const char *)digest, IDENTITY_BYTES});
    }
    return numbers;
}

/* New matches fill the shards in runs, because neighbours share tags and a shared tag is sent to each shard. */
static void
place_matches(TlPlacement *placement, const TlPlan *plan, const TlPlacement *before)
{
    g_autofree guint32 *identities = number_identities(placement, plan);
    guint32 placed = before != NULL ? tl_names_count(before->identities) : 0;
    guint32 count = tl_names_count(placement->identities);
    guint16 *shards = placement->identity_shards = g_new(guint16, count);
    for (guint32 i = 0; i < count; i++)
        shards[i] = i < placed ? before->identity_shards[i] : UNPLACED;

    g_autofree guint32 *loads = g_new0(guint32, placement->shard_count);
    for (guint32 match = 0; match < placement->match_count; match++)
        if (shards[identities[match]] != UNPLACED)
            loads[shards[identities[match]]]++;

    guint32 share = placement->match_count / placement->shard_count;
    guint32 larger_shares = placement->match_count % placement->shard_count;
    guint shard = 0;
    placement->match_shards = g_new(guint16, placement->match_count);
    for (guint32 match = 0; match < placement->match_count; match++) {
        if (shards[identities[match]] == UNPLACED) {
            while (shard + 1 < placement->shard_count && loads[shard] >= share + (shard < larger_shares))
                shard++;
            shards[identities[match]] = (guint16)shard;
            loads[shard]++;
        }
        placement->match_shards[match] = shards[identities[match]];
    }
}

static void
number_tags(TlPlacement *placement, const TlNames *plan_tags)
{
    placement->plan_tag_count = tl_names_count(plan_tags);
    placement->plan_tags = g_new(guint32, placement->plan_tag_count);
    guint32 earlier = tl_names_count(placement->tags);
    for (guint32 tag = 0; tag < placement->plan_tag_count; tag++) {
        /* A tag whose case alone has changed is the same tag, unless the model now has both spellings. */
        TlText name = tl_names_get(plan_tags, tag);
        guint32 found = tl_names_find(placement->tags, name);
        gboolean same = found < earlier && tl_names_find(plan_tags, tl_names_get(placement->tags, found)) == tag;
        placement->plan_tags[tag] = same ? found : tl_names_add(placement->tags, name);
    }
}

static int
compare_pairs(gconstpointer a, gconstpointer b)
{
    guint64 left = *(const guint64 *)a, right = *(const guint64 *)b;
    return (left > right) - (left < right);
}

static void
add_pair(GArray *pairs, guint32 tag, guint16 shard)
{
    guint64 pair = (guint64)tag << 16 | shard;
    g_array_append_val(pairs, pair);
}

static void
find_needs(TlPlacement *placement, const TlMatches *matches, const TlPlacement *before)
{
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (guint32 tag = 0; before != NULL && tag < tl_names_count(before->tags); tag++)
        for (guint32 need = before->needs[tag]; need < before->needs[tag + 1]; need++)
            add_pair(pairs, tag, before->need_shards[need]);
    for (size_t i = 0; i < (size_t)matches->count * matches->slot_count; i++) {
        const TlFill *fill = &matches->fills[i];
        for (const TlMember *member = fill->members; member < fill->members + fill->count; member++)
            if (member->tag != TL_NONE)
                add_pair(pairs, placement->plan_tags[member->tag], placement->match_shards[i / matches->slot_count]);
    }
    g_array_sort(pairs, compare_pairs);

    const guint64 *sorted = (const guint64 *)(void *)pairs->data;
    guint32 tag_count = tl_names_count(placement->tags), used = 0;
    placement->needs = g_new0(guint32, (size_t)tag_count + 1);
    placement->need_shards = g_new(guint16, pairs->len);
    for (guint32 tag = 0, i = 0; tag < tag_count; tag++) {
        for (; i < pairs->len && sorted[i] >> 16 == tag; i++)
            if (i == 0 || sorted[i] != sorted[i - 1])
                placement->need_shards[used++] = (guint16)sorted[i];
        placement->needs[tag + 1] = used;
    }
}

TlPlacement *
tl_placement_new(const TlPlan *plan, const TlPlacement *before)
{
    TlPlacement *placement = placement_alloc();
    placement->shard_count = before != NULL ? before->shard_count : plan->cluster.shards;
    placement->match_count = plan->matches->count;
    if (before != NULL) {
        copy_names(placement->tags, before->tags);
        copy_names(placement->identities, before->identities);
    }
    place_matches(placement, plan, before);
    number_tags(placement, plan->matches->tags);
    find_needs(placement, plan->matches, before);
    return placement;
}

static void
put_shards(GString *out, const guint16 *shards, guint32 count)
{
    tl_varint_append(out, count);
    for (guint32 i = 0; i < count; i++)
        tl_varint_append(out, shards[i]);
}

static guint16 *
get_shards(TlWire *wire, guint shard_count, guint32 *count)
{
    *count = tl_wire_get_count(wire);
    guint16 *shards = g_new(guint16, *count);
    for (guint32 i = 0; i < *count; i++)
        shards[i] = (guint16)tl_wire_get_below(wire, shard_count);
    return shards;
}

static void
put_names(GString *out, const TlNames *names)
{
    tl_varint_append(out, tl_names_count(names));
    for (guint32 i = 0; i < tl_names_count(names); i++) {
        TlText name = tl_names_get(names, i);
        tl_varint_append(out, name.length);
        tl_string_append(out, name.data, name.length);
    }
}

static void
get_names(TlWire *wire, TlNames *names)
{
    guint count = tl_wire_get_count(wire);
    tl_names_reserve(names, count);
    TlText batch[NAMES_BATCH];
    guint32 numbers[NAMES_BATCH];
    for (guint done = 0, size; done < count && !wire->damaged; done += size) {
        size = MIN(count - done, NAMES_BATCH);
        for (guint i = 0; i < size; i++)
            batch[i] = tl_wire_get_bytes(wire, tl_wire_get_count(wire));
        tl_names_add_all(names, batch, size, numbers);
        if (tl_names_count(names) != done + size)
            tl_wire_damage(wire);
    }
}

GBytes *
tl_placement_encode(const TlPlacement *placement)
{
    GString *out = g_string_new(NULL);
    guint32 tag_count = tl_names_count(placement->tags);
    tl_varint_append(out, FORMAT);
    tl_varint_append(out, placement->shard_count);
    put_shards(out, placement->match_shards, placement->match_count);
    put_names(out, placement->identities);
    put_shards(out, placement->identity_shards, tl_names_count(placement->identities));
    put_names(out, placement->tags);
    put_shards(out, placement->need_shards, placement->needs[tag_count]);
    for (guint32 tag = 0; tag < tag_count; tag++)
        tl_varint_append(out, placement->needs[tag + 1] - placement->needs[tag]);
    tl_varint_append(out, placement->plan_tag_count);
    for (guint32 tag = 0; tag < placement->plan_tag_count; tag++)
        tl_varint_append(out, placement->plan_tags[tag]);
    return g_string_free_to_bytes(out);
}

TlPlacement *
tl_placement_decode(GBytes *bytes, GError **error)
{
    TlWire wire = tl_wire(tl_bytes_text(bytes));
    if (!tl_wire_begin(&wire, FORMAT, what, error))
        return NULL;
    g_autoptr(TlPlacement) placement = placement_alloc();
    guint32 identity_count = 0, need_count = 0;
    placement->shard_count = (guint)tl_wire_get_below(&wire, UNPLACED);
    placement->match_shards = get_shards(&wire, placement->shard_count, &placement->match_count);
    get_names(&wire, placement->identities);
    placement->identity_shards = get_shards(&wire, placement->shard_count, &identity_count);
    if (identity_count != tl_names_count(placement->identities))
        tl_wire_damage(&wire);

    get_names(&wire, placement->tags);
    guint32 tag_count = tl_names_count(placement->tags);
    placement->need_shards = get_shards(&wire, placement->shard_count, &need_count);
    guint32 *needs = placement->needs = g_new0(guint32, (size_t)tag_count + 1);
    for (guint32 tag = 0; tag < tag_count; tag++)
        needs[tag + 1] = needs[tag] + (guint32)tl_wire_get_below(&wire, need_count - needs[tag] + 1);
    placement->plan_tag_count = tl_wire_get_count(&wire);
    placement->plan_tags = g_new(guint32, placement->plan_tag_count);
    for (guint32 tag = 0; tag < placement->plan_tag_count; tag++)
        placement->plan_tags[tag] = (guint32)tl_wire_get_below(&wire, tag_count);
    return tl_wire_sound(&wire, what, error) ? g_steal_pointer(&placement) : NULL;
}
