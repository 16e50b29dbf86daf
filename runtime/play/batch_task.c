/* Rewards and endings, from the readings of verified fields. */
#include "runtime/play/batch.h"

#include <math.h>

typedef struct term_account {
    cw_term_kind kind;
    double scale;
    size_t field_count;
    bool has_reading;
    double last, highest; /* of the valid readings */
    GHashTable *seen;     /* of GBytes */
} term_account;

struct cw_scorer {
    term_account *terms;
    size_t term_count;
    cw_ending *endings; /* their paths are only compared with NULL */
    size_t ending_count;
    double step_reward;
};

static size_t count_fields(const cw_term *term) {
    size_t count = 0;
    while (count < CW_MAX_TERM_FIELDS && term->fields[count])
        count++;
    return count;
}

static size_t count_conditions(const cw_ending *ending) {
    size_t count = 0;
    while (count < CW_MAX_TERM_FIELDS && ending->conditions[count].field)
        count++;
    return count;
}

static bool check_amount(double amount, cw_error *error) {
    return isfinite(amount) ||
           cw_fail(error, CW_INVALID_ARGUMENT, "A reward must be a finite number, not %g.", amount);
}

static bool list_term(const cw_term *term, GPtrArray *paths, cw_error *error) {
    if ((unsigned)term->kind > CW_TERM_NOVELTY || count_fields(term) == 0)
        return cw_fail(error, CW_INVALID_ARGUMENT, "A reward needs a kind and a field.");
    for (size_t i = 0; i < count_fields(term); i++)
        g_ptr_array_add(paths, (void *)term->fields[i]);
    return check_amount(term->scale, error);
}

static bool list_ending(const cw_ending *ending, GPtrArray *paths, cw_error *error) {
    if (count_conditions(ending) == 0)
        return cw_fail(error, CW_INVALID_ARGUMENT, "An ending needs a condition.");
    for (size_t i = 0; i < count_conditions(ending); i++) {
        const cw_condition *condition = &ending->conditions[i];
        if (condition->comparison < 1 || condition->comparison > (CW_BELOW | CW_EQUAL | CW_ABOVE))
            return cw_fail(error, CW_INVALID_ARGUMENT, "The ending on \"%s\" has no comparison.",
                           condition->field);
        g_ptr_array_add(paths, (void *)condition->field);
    }
    return check_amount(ending->reward, error);
}

bool cw_task_list_fields(const cw_task *task, GPtrArray *paths, cw_error *error) {
    for (size_t i = 0; i < task->term_count; i++)
        if (!list_term(&task->terms[i], paths, error))
            return false;
    for (size_t i = 0; i < task->ending_count; i++)
        if (!list_ending(&task->endings[i], paths, error))
            return false;
    return check_amount(task->step_reward, error);
}

cw_scorer *cw_scorer_new(const cw_task *task) {
    cw_scorer *scorer = g_new(cw_scorer, 1);
    *scorer = (cw_scorer){
        .terms = g_new(term_account, task->term_count),
        .term_count = task->term_count,
        .endings = g_memdup2(task->endings, task->ending_count * sizeof *task->endings),
        .ending_count = task->ending_count,
        .step_reward = task->step_reward,
    };
    for (size_t i = 0; i < task->term_count; i++) {
        const cw_term *term = &task->terms[i];
        scorer->terms[i] =
            (term_account){term->kind, term->scale, count_fields(term),
                           .seen = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                         (GDestroyNotify)g_bytes_unref, NULL)};
    }
    return scorer;
}

void cw_scorer_free(cw_scorer *scorer) {
    if (!scorer)
        return;
    for (size_t i = 0; i < scorer->term_count; i++)
        g_hash_table_unref(scorer->terms[i].seen);
    g_free(scorer->terms);
    g_free(scorer->endings);
    g_free(scorer);
}

/* Takes a valid reading. The first one is only a baseline, whenever it comes. */
static double measure(term_account *term, const int64_t *values) {
    double reading = 0;
    for (size_t i = 0; i < term->field_count; i++)
        reading += (double)values[i];
    bool is_first = !term->has_reading;
    double last = is_first ? reading : term->last, highest = is_first ? reading : term->highest;
    term->has_reading = true;
    term->last = reading;
    term->highest = MAX(highest, reading);
    switch (term->kind) {
    case CW_TERM_CHANGE: return reading - last;
    case CW_TERM_INCREASE: return MAX(reading - last, 0);
    case CW_TERM_DECREASE: return MAX(last - reading, 0);
    case CW_TERM_RECORD: return term->highest - highest;
    default:
        return g_hash_table_add(term->seen,
                                g_bytes_new(values, term->field_count * sizeof *values)) &&
               !is_first;
    }
}

static bool holds(const cw_ending *ending, const int64_t *values, const bool *valid) {
    for (size_t i = 0; i < count_conditions(ending); i++) {
        int64_t value = ending->conditions[i].value;
        int found = values[i] < value ? CW_BELOW : values[i] > value ? CW_ABOVE : CW_EQUAL;
        if (!valid[i] || !(ending->conditions[i].comparison & found))
            return false;
    }
    return true;
}

double cw_scorer_step(cw_scorer *scorer, const int64_t *values, const bool *valid, bool *ended) {
    double reward = scorer->step_reward;
    size_t at = 0;
    for (size_t i = 0; i < scorer->term_count; at += scorer->terms[i++].field_count) {
        term_account *term = &scorer->terms[i];
        if (!memchr(valid + at, false, term->field_count))
            reward += term->scale * measure(term, values + at);
    }
    for (size_t i = 0; i < scorer->ending_count; at += count_conditions(&scorer->endings[i++]))
        if (holds(&scorer->endings[i], values + at, valid + at)) {
            *ended = true;
            return reward + scorer->endings[i].reward;
        }
    *ended = false;
    return reward;
}

void cw_scorer_begin(cw_scorer *scorer, const int64_t *values, const bool *valid) {
    for (size_t i = 0; i < scorer->term_count; i++) {
        scorer->terms[i].has_reading = false;
        g_hash_table_remove_all(scorer->terms[i].seen);
    }
    bool ended;
    cw_scorer_step(scorer, values, valid, &ended);
}
