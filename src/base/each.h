/* Loops over GLib's arrays, which must not grow or shrink meanwhile. */
#pragma once

#include <glib.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared */
/* `it` points to each item of a GArray. */
#define BT_EACH(Type, it, array)                                                                   \
    for (Type *it = (void *)(array)->data; it && it < &g_array_index(array, Type, (array)->len);   \
         it++)

/* `it` is each pointer of a GPtrArray that has no NULL. */
#define BT_EACH_POINTER(Type, it, array)                                                           \
    for (Type **it##_at = (void *)(array)->pdata, *it;                                             \
         it##_at && (void **)it##_at < (array)->pdata + (array)->len && (it = *it##_at);           \
         it##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */
