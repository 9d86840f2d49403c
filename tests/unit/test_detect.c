/* On seeded synthetic series. tests/e2e/test_detect.py has the kinds of noise and odd input. */
#include "analysis/detect/detect.h"

#include <math.h>

enum { RUNS = 40, LONGEST = 3000 };

static double normal(GRand *random)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));

    return radius * cos(2 * G_PI * g_rand_double(random));
}

static const BtChange *change_at(const GArray *changes, guint i)
{
    return &g_array_index(changes, BtChange, i);
}

static bool is_gradual(const BtChange *change)
{
    return change->until > change->index;
}

/* From 100, it rises by the share `rise` between `from` and `to`, as that power of the time. */
static const struct climb_case {
    const char *path;
    int count, from, to;
    int least_right; /* of RUNS */
    double rise, power, noise;
} climbs[] = {
    {"/detect/gradual/faint", 300, 0, 300, 38, 0.15, 1, 0.04},
    {"/detect/gradual/fainter", 300, 0, 300, 32, 0.08, 1, 0.04},
    {"/detect/gradual/between-levels", 300, 100, 200, 34, 0.15, 1, 0.04},
    {"/detect/gradual/down", 200, 50, 150, 36, -0.4, 1, 0.02},
    {"/detect/gradual/ever-faster", 300, 0, 300, 36, 0.3, 2, 0.04},
    {"/detect/gradual/ever-slower", 300, 0, 300, 36, 0.3, 0.5, 0.04},
    {"/detect/gradual/curved-without-noise", 300, 0, 300, RUNS, 1, 2, 0},
    {"/detect/gradual/long", LONGEST, 0, LONGEST, 36, 1.5, 1, 0.04},
};

static void make_climb(const struct climb_case *c, GRand *random, double *values)
{
    for (int i = 0; i < c->count; i++) {
        double share = CLAMP((double)(i - c->from) / (c->to - c->from), 0, 1);
        values[i] = 100 * (1 + c->rise * pow(share, c->power)) * exp(c->noise * normal(random));
    }
}

static void check_climb(const void *data)
{
    const struct climb_case *c = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double values[LONGEST];
    int right = 0;

    for (int run = 0; run < RUNS; run++) {
        make_climb(c, random, values);
        g_autoptr(GArray) changes = bt_detect(values, (size_t)c->count, 1);
        const BtChange *gradual = changes->len == 1 ? change_at(changes, 0) : NULL;
        right += gradual && is_gradual(gradual) &&
                 fabs((gradual->after - gradual->before) / (100 * c->rise) - 1) < 0.35;
    }
    g_assert_cmpint(right, >=, c->least_right);
}

static void check_growing_climb(void)
{
    const struct climb_case c = {NULL, 400, 100, 400, 0, 0.3, 1, 0.04};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double values[LONGEST];
    int right = 0, tried = 0;

    for (int run = 0; run < 8; run++) {
        make_climb(&c, random, values);
        for (size_t count = 250; count <= 400; count += 3, tried++) {
            g_autoptr(GArray) changes = bt_detect(values, count, 1);
            right += changes->len == 1 && is_gradual(change_at(changes, 0)) &&
                     ABS((int)change_at(changes, 0)->index - c.from) <= 40;
        }
    }
    g_assert_cmpint(right, >=, tried * 9 / 10);
}

/* As bench/synth_history.py makes them. */
static void check_sudden_on_faint_drift(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double values[100];

    for (int run = 0; run < RUNS; run++) {
        for (int i = 0; i < 100; i++)
            values[i] = 620 * (1 + i / 2000.0) * exp(0.04 * normal(random)) + (i >= 60) * 250;
        g_autoptr(GArray) changes = bt_detect(values, 100, 240);
        g_assert_cmpuint(changes->len, >, 0);
        for (guint i = 0; i + 1 < changes->len; i++)
            g_assert_true(is_gradual(change_at(changes, i)));
        const BtChange *sudden = change_at(changes, changes->len - 1);
        g_assert_cmpuint(sudden->index, ==, 60);
        g_assert_cmpuint(sudden->until, ==, 60);
        g_assert_cmpfloat(fabs(sudden->after - sudden->before - 250), <, 35);
    }
}

/* The series doubles slowly, and is half as much again from the point `data` on. */
static void check_sudden_in_gradual(const void *data)
{
    int at = GPOINTER_TO_INT(data), right = 0;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double values[200];

    for (int run = 0; run < RUNS; run++) {
        for (int i = 0; i < 200; i++)
            values[i] = (200 + i) * (i >= at ? 1.5 : 1) * exp(0.02 * normal(random));
        g_autoptr(GArray) changes = bt_detect(values, 200, 1);
        if (changes->len != 2)
            continue;
        const BtChange *gradual = change_at(changes, 0), *sudden = change_at(changes, 1);
        right += is_gradual(gradual) && fabs(gradual->after / gradual->before - 2) < 0.15 &&
                 !is_gradual(sudden) && sudden->index == (size_t)at &&
                 fabs(sudden->before / (200 + at) - 1) < 0.04 &&
                 fabs(sudden->after / sudden->before - 1.5) < 0.08;
    }
    g_assert_cmpint(right, >=, 36);
}

static void check_short_series(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double values[12];

    for (size_t count = BT_MIN_POINTS; count <= 12; count++) {
        int right = 0;
        for (int run = 0; run < RUNS; run++) {
            for (size_t i = 0; i < count; i++)
                values[i] = (i + 2 >= count ? 160 : 100) * exp(0.03 * normal(random));
            g_autoptr(GArray) changes = bt_detect(values, count, 1);
            right += changes->len == 1 && change_at(changes, 0)->index == count - 2 &&
                     !is_gradual(change_at(changes, 0));
        }
        g_assert_cmpint(right, >=, 35);
    }
}

static void check_newest_among_many(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double values[20];
    int right = 0;

    for (int run = 0; run < 400; run++) {
        for (int i = 0; i < 20; i++)
            values[i] = (i >= 18 ? 120 : 100) * exp(0.03 * normal(random));
        g_autoptr(GArray) changes = bt_detect(values, 20, 1000);
        right += changes->len == 1 && change_at(changes, 0)->index == 18;
    }
    g_assert_cmpint(right, >=, 240);
}

static void check_long_series(void)
{
    enum { LEVEL = 1024, LEVELS = 10, COUNT = LEVEL * LEVELS };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree double *values = g_new(double, COUNT);

    for (int i = 0; i < COUNT; i++)
        values[i] = (i / LEVEL % 2 ? 130 : 100) * exp(0.03 * normal(random));
    g_autoptr(GArray) changes = bt_detect(values, COUNT, 1);
    g_assert_cmpuint(changes->len, ==, LEVELS - 1);
    for (size_t i = 1; i < LEVELS; i++)
        g_assert_cmpuint(change_at(changes, (guint)i - 1)->index, ==, i * LEVEL);
}

static void check_wandering_noise(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double values[160], noise = 0;
    guint alarms = 0;

    for (int run = 0; run < 200; run++) {
        for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
            noise = 0.6 * noise + 0.04 * normal(random);
            values[i] = 100 * exp(noise);
        }
        g_autoptr(GArray) changes = bt_detect(values, G_N_ELEMENTS(values), 1);
        alarms += changes->len;
    }
    g_assert_cmpuint(alarms, <=, 8);
}

/* Whatever the values, changes are in order, at known points, and have finite levels. */
static void check_any_series(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double values[120];

    for (int run = 0; run < 1000; run++) {
        size_t count = (size_t)g_rand_int_range(random, 0, G_N_ELEMENTS(values)), last = 1;
        double scale = pow(10, g_rand_int_range(random, -3, 12)), level = run % 7, slope = 0;
        for (size_t i = 0; i < count; i++) {
            slope = g_rand_double(random) < 0.03 ? normal(random) / 10 : slope;
            level += slope + (g_rand_double(random) < 0.04) * normal(random);
            double value = scale * (level + run % 3 * normal(random) / 10);
            values[i] = g_rand_double(random) < 0.05 ? NAN : run % 2 ? round(value) : value;
        }
        g_autoptr(GArray) changes = bt_detect(values, count, 1);
        for (guint i = 0; i < changes->len; i++) {
            const BtChange *change = change_at(changes, i);
            g_assert_true(last <= change->index && change->index <= change->until);
            g_assert_cmpuint(change->until, <, count);
            g_assert_true(isfinite(values[change->index] + values[change->until]));
            g_assert_true(isfinite(change->before + change->after) && change->evidence > 0);
            last = change->index;
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(climbs); i++)
        g_test_add_data_func(climbs[i].path, &climbs[i], check_climb);
    g_test_add_func("/detect/gradual/keeps-its-start", check_growing_climb);
    g_test_add_func("/detect/sudden/on-faint-drift", check_sudden_on_faint_drift);
    g_test_add_data_func("/detect/sudden/in-a-gradual-change", GINT_TO_POINTER(120),
                         check_sudden_in_gradual);
    g_test_add_data_func("/detect/sudden/ends-a-gradual-change", GINT_TO_POINTER(198),
                         check_sudden_in_gradual);
    g_test_add_func("/detect/sudden/in-a-short-series", check_short_series);
    g_test_add_func("/detect/sudden/newest-among-many", check_newest_among_many);
    g_test_add_func("/detect/sudden/in-a-long-series", check_long_series);
    g_test_add_func("/detect/wandering-noise", check_wandering_noise);
    g_test_add_func("/detect/any-series", check_any_series);
    return g_test_run();
}
