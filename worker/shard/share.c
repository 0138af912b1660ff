#include "worker/shard/share.h"

#include "common/engine/reach.h"

static guint32
place_tag(TlShare *share, GArray *tags, TlShareTag tag)
{
    if (tag.local >= share->places->len)
        g_array_set_size(share->places, tag.local + 1);
    guint32 *place = &g_array_index(share->places, guint32, tag.local);
    if (*place == 0)
        *place = g_array_append_val(tags, tag)->len;
    g_array_index(tags, TlShareTag, *place - 1).user_count++;
    return *place - 1;
}

static void
find_tags(TlShare *share, const TlPlacement *placement, TlJournal *journal)
{
    const TlMatches *matches = share->plan->matches;
    g_autofree TlTime *look_ahead = tl_reach_look_ahead(share->plan);
    GArray *tags = g_array_new(FALSE, FALSE, sizeof(TlShareTag)), *uses = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 place = 0; place < share->all.count; place++) {
        guint32 first = uses->len;
        for (guint slot = 0; slot < matches->slot_count; slot++) {
            const TlFill *fill = tl_matches_fill(matches, share->all.numbers[place], slot);
            for (guint32 member = 0; member < fill->count; member++) {
                guint32 tag = fill->members[member].tag;
                if (tag == TL_NONE)
                    continue;
                guint32 local = tl_journal_add_tag(journal, placement->plan_tags[tag], look_ahead[tag]);
                guint32 used = place_tag(share, tags, (TlShareTag){tag, local, look_ahead[tag], 0, 0, TL_TIME_MIN});
                g_array_append_val(uses, used);
                share->look_ahead = MAX(share->look_ahead, look_ahead[tag]);
            }
        }
        share->matches[place] = (TlShareMatch){first, uses->len - first, TL_NO_WINDOW, TL_TIME_MIN};
    }
    share->tag_count = tags->len;
    share->users = g_new(guint32, uses->len);
    share->tags = (TlShareTag *)(void *)g_array_free(tags, FALSE);
    share->uses = (guint32 *)(void *)g_array_free(uses, FALSE);
}

static void
find_users(TlShare *share)
{
    for (guint32 i = 0, next = 0; i < share->tag_count; i++) {
        share->tags[i].first_user = next;
        next += share->tags[i].user_count;
        share->tags[i].user_count = 0;
    }
    for (guint32 place = 0; place < share->all.count; place++) {
        const TlShareMatch *match = &share->matches[place];
        for (guint32 use = match->first_tag; use < match->first_tag + match->tag_count; use++) {
            TlShareTag *tag = &share->tags[share->uses[use]];
            share->users[tag->first_user + tag->user_count++] = place;
        }
    }
}

TlShare *
tl_share_new(const TlTask *task, guint version, TlJournal *journal)
{
    const TlPlacement *placement = tl_task_version(task, version)->placement;
    TlShare *share = g_new0(TlShare, 1);
    share->version = version;
    share->plan = tl_task_version(task, version)->plan;
    share->frames = share->plan->timeline->kind == TL_ROWS_FRAMES;
    share->provisional = share->frames || share->plan->output->mode == TL_MODE_INSERT_COMPRESSED;

    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 match = 0; match < placement->match_count; match++)
        if (placement->match_shards[match] == journal->shard)
            g_array_append_val(numbers, match);
    share->all.count = numbers->len;
    share->all.numbers = (guint32 *)(void *)g_array_free(numbers, FALSE);
    share->matches = g_new(TlShareMatch, share->all.count);
    share->places = g_array_new(FALSE, TRUE, sizeof(guint32));
    find_tags(share, placement, journal);
    find_users(share);

    share->evaluator = tl_evaluator_new(share->plan);
    share->sampler = share->frames ? tl_sampler_new(share->plan) : NULL;
    share->series = g_new0(TlSeries, placement->plan_tag_count);
    return share;
}

void
tl_share_free(TlShare *share)
{
    tl_evaluator_free(share->evaluator);
    g_clear_pointer(&share->sampler, tl_sampler_free);
    g_array_unref(share->places);
    g_free((guint32 *)share->all.numbers);
    g_free(share->matches);
    g_free(share->tags);
    g_free(share->uses);
    g_free(share->users);
    g_free(share->series);
    g_free(share);
}

TlShareTag *
tl_share_tag(const TlShare *share, guint32 local)
{
    guint32 place = local < share->places->len ? g_array_index(share->places, guint32, local) : 0;
    return place > 0 ? &share->tags[place - 1] : NULL;
}

TlChoice *
tl_choice_new(void)
{
    TlChoice *choice = g_new(TlChoice, 1);
    *choice = (TlChoice){g_array_new(FALSE, FALSE, sizeof(guint32)), g_array_new(FALSE, FALSE, sizeof(guint32))};
    return choice;
}

void
tl_choice_free(TlChoice *choice)
{
    g_array_unref(choice->places);
    g_array_unref(choice->numbers);
    g_free(choice);
}

void
tl_choice_add(TlChoice *choice, const TlShare *share, guint32 place)
{
    g_array_append_val(choice->places, place);
    g_array_append_vals(choice->numbers, &share->all.numbers[place], 1);
}

TlMatchSet
tl_share_matches(const TlShare *share, const TlChoice *choice)
{
    return choice != NULL ? (TlMatchSet){(const guint32 *)(void *)choice->numbers->data, choice->numbers->len}
                          : share->all;
}

guint8 *
tl_share_wanted(const TlShare *share, const TlChoice *choice, const TlJournal *journal)
{
    if (choice == NULL)
        return NULL;
    guint8 *wanted = g_new0(guint8, journal->tags->len + 1);
    for (guint i = 0; i < choice->places->len; i++) {
        const TlShareMatch *match = &share->matches[g_array_index(choice->places, guint32, i)];
        for (guint32 use = match->first_tag; use < match->first_tag + match->tag_count; use++)
            wanted[share->tags[share->uses[use]].local] = TRUE;
    }
    return wanted;
}

TlSlice
tl_share_slice(TlShare *share, TlView *view, TlTime newest)
{
    const TlSeries *series = tl_store_settle(view->store);
    for (const TlShareTag *tag = share->tags; tag != share->tags + share->tag_count; tag++)
        share->series[tag->plan_tag] = series[tag->local];
    return (TlSlice){share->series, view->covers, share->frames ? MIN(newest, view->covers.to - 1) : newest};
}

/* A grid has no rows while every tag is silent, so a silence costs nothing to cross. */
static TlTime
limit_grid(const TlShare *share, const TlSlice *slice, guint32 match_count, TlWindow window, guint64 rows)
{
    const TlTimeline *timeline = share->plan->timeline;
    TlTime first = TL_TIME_MAX;
    for (guint32 i = 0; i < share->tag_count && first > window.from; i++) {
        const TlSeries *series = &slice->series[share->tags[i].plan_tag];
        size_t next = tl_points_before(series, window.from - timeline->max_gap);
        if (next < series->count)
            first = MIN(first, (TlTime)series->points[next].time);
    }
    first = MAX(first, window.from);
    TlTime intervals = (TlTime)MAX(rows / MAX(match_count, 1), 1);
    return (window.to - first) / timeline->every > intervals ? first + intervals * timeline->every : window.to;
}

static guint64
most_rows(const TlShare *share, const TlSlice *slice, TlWindow window, TlTime *first)
{
    guint64 rows = 0;
    for (const TlShareTag *tag = share->tags; tag != share->tags + share->tag_count; tag++) {
        const TlSeries *series = &slice->series[tag->plan_tag];
        size_t next = tl_points_before(series, window.from);
        rows += (tl_points_before(series, window.to) - next) * tag->user_count;
        if (next < series->count)
            *first = MIN(*first, (TlTime)series->points[next].time);
    }
    return rows;
}

TlTime
tl_share_limit(const TlShare *share, const TlSlice *slice, guint32 match_count, TlWindow window, guint64 rows)
{
    if (share->plan->timeline->kind == TL_ROWS_EVERY)
        return limit_grid(share, slice, match_count, window, rows);
    TlTime first = TL_TIME_MAX;
    for (guint64 found; (found = most_rows(share, slice, window, &first)) > 2 * rows && window.to > first + 1;)
        window.to = first + 1 + (TlTime)((double)(window.to - first - 1) * (double)rows / (double)found);
    return window.to;
}
