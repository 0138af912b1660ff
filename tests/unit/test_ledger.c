/* An owner commits numbered files, and at each of its store's operations in turn it either crashes, or freezes while
 * another takes over. Every number must end up published exactly once. */
#include <ftw.h>

#include "common/base/error.h"
#include "common/sink/ledger.h"
#include "tests/unit/suite.h"

enum {
    COMMITS = 6
};
typedef enum {
    CRASH,
    FREEZE_FOR_A_CLAIM,
    FREEZE_FOR_COMMITS,
    FREEZE_UNTIL_STAGED,
    FAULT_COUNT
} Fault;

typedef struct {
    TlFileStore *store;
    TlLedger *ledger;
    int next; /* The checkpoint: the first number that is not committed. */
} Owner;

static char *root;
static const TlFileStoreOps *real_ops;
static Fault fault;
static int countdown;
static Owner successor;

static gboolean
claim(Owner *owner, const TlFileStoreOps *ops)
{
    const TlSinkOptions options = {&(TlPlan){.name = "task"}, &(TlConfig){.cluster = "cluster"}, .incarnation = "1"};
    owner->store = tl_folder_store_new(root, FALSE);
    real_ops = owner->store->ops;
    owner->store->ops = ops != NULL ? ops : real_ops;
    owner->ledger = tl_ledger_new(owner->store, &options);
    g_autoptr(GBytes) checkpoint = NULL;
    g_autoptr(json_t) published = json_array();
    if (!tl_ledger_claim(owner->ledger, 3, &checkpoint, published, NULL))
        return FALSE;
    owner->next = checkpoint != NULL ? *(const int *)g_bytes_get_data(checkpoint, NULL) : 0;
    return TRUE;
}

static void
release(Owner *owner)
{
    g_clear_pointer(&owner->ledger, tl_ledger_free);
    g_clear_pointer(&owner->store, tl_file_store_free);
}

static gboolean
stage(Owner *owner)
{
    g_autofree char *name = tl_ledger_part_name(owner->ledger, 3), *key = g_strconcat("out/", name, NULL);
    g_autoptr(TlSpool) spool = tl_spool_new(owner->store->scratch);
    ck_assert(tl_spool_write(spool, &owner->next, sizeof owner->next, NULL));
    owner->next++;
    return tl_ledger_stage(owner->ledger, 3, spool, key, NULL, NULL);
}

static gboolean
commit(Owner *owner)
{
    g_autoptr(GBytes) bytes = g_bytes_new(&owner->next, sizeof owner->next);
    g_autoptr(json_t) published = json_array();
    return tl_ledger_commit(owner->ledger, &(TlCheckpoint){3, bytes}, 1, published, NULL);
}

static gboolean
work_until(Owner *owner, int end)
{
    while (owner->next < end)
        if (!stage(owner) || !commit(owner))
            return FALSE;
    return TRUE;
}

static gboolean
survives(void)
{
    if (countdown-- != 0 || fault == CRASH)
        return fault != CRASH || countdown >= 0;
    ck_assert(claim(&successor, NULL));
    if (fault != FREEZE_FOR_A_CLAIM)
        ck_assert(work_until(&successor, successor.next + 2));
    if (fault == FREEZE_UNTIL_STAGED)
        ck_assert(stage(&successor));
    return TRUE;
}

static gboolean
faulty_put(TlFileStore *store, const char *key, TlSpool *content, gboolean *taken, GError **error)
{
    return survives() && real_ops->put(store, key, content, taken, error);
}

static gboolean
faulty_get(TlFileStore *store, const char *key, gboolean to_extend, GBytes **bytes, GError **error)
{
    return survives() && real_ops->get(store, key, to_extend, bytes, error);
}

static gboolean
faulty_move(TlFileStore *store, const char *from, const char *to, GError **error)
{
    return survives() && real_ops->move(store, from, to, error);
}

static gboolean
faulty_list(TlFileStore *store, const char *folder, GPtrArray *names, GError **error)
{
    return survives() && real_ops->list(store, folder, names, error);
}

static gboolean
faulty_remove(TlFileStore *store, const char *key, GError **error)
{
    return survives() && real_ops->remove(store, key, error);
}

static void
free_store(TlFileStore *store)
{
    real_ops->free(store);
}

static int
compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void
assert_each_number_once_and_in_order(TlFileStore *store)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    ck_assert(store->ops->list(store, "out", names, NULL));
    ck_assert_int_eq(names->len, COMMITS);
    g_ptr_array_sort(names, compare_names);
    for (int i = 0; i < COMMITS; i++) {
        g_autofree char *key = g_strconcat("out/", names->pdata[i], NULL);
        g_autoptr(GBytes) bytes = NULL;
        ck_assert(store->ops->get(store, key, FALSE, &bytes, NULL));
        ck_assert_int_eq(*(const int *)g_bytes_get_data(bytes, NULL), i);
    }
}

static int
remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
             G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

/* Returns whether the owner got as far as the fault. */
static gboolean
play(int operation)
{
    static const TlFileStoreOps faulty = {faulty_put, faulty_get, faulty_move, faulty_list, faulty_remove, free_store};
    root = g_dir_make_tmp("tagloom-ledger-XXXXXX", NULL);
    Owner owner;
    ck_assert(claim(&owner, NULL) && work_until(&owner, 1));
    release(&owner);

    countdown = operation;
    if (claim(&owner, &faulty))
        work_until(&owner, 3);
    release(&owner);
    if (successor.ledger != NULL)
        commit(&successor);
    release(&successor);

    ck_assert(claim(&owner, NULL) && work_until(&owner, COMMITS));
    assert_each_number_once_and_in_order(owner.store);
    ck_assert(tl_ledger_forget(owner.ledger, NULL));
    ck_assert(owner.store->ops->remove(owner.store, TL_STATE_FOLDER, NULL));
    release(&owner);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    g_free(root);
    return countdown < 0;
}

START_TEST(a_fault_at_any_operation_loses_and_repeats_nothing)
{
    fault = _i;
    int operation = 0;
    while (play(operation))
        operation++;
    ck_assert_int_gt(operation, 10);
}
END_TEST

Suite *
tl_test_suite(void)
{
    Suite *suite = suite_create("ledger");
    TCase *tests = tcase_create("ledger");
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, a_fault_at_any_operation_loses_and_repeats_nothing, 0, FAULT_COUNT);
    suite_add_tcase(suite, tests);
    return suite;
}
