#include "store/sql.h"

BtSql *bt_sql_new(const char *text)
{
    BtSql *sql = g_new(BtSql, 1);

    *sql = (BtSql){g_string_new(text), g_array_new(false, false, sizeof(BtValue))};
    return sql;
}

void bt_sql_free(BtSql *sql)
{
    g_string_free(sql->text, true);
    g_array_unref(sql->values);
    g_free(sql);
}

void bt_sql_add(BtSql *sql, const char *text, BtValue value)
{
    if (value.type == BT_NULL)
        return;
    g_array_append_val(sql->values, value);
    for (; *text; text++) {
        if (*text == '?')
            bt_append_int(g_string_append_c(sql->text, '$'), sql->values->len);
        else
            g_string_append_c(sql->text, *text);
    }
}

BtRows *bt_db_query_sql(BtDb *db, const BtSql *sql)
{
    return bt_db_query(db, sql->text->str,
                       (BtValues){(const BtValue *)(void *)sql->values->data, sql->values->len});
}

int64_t bt_db_query_sql_int(BtDb *db, const BtSql *sql)
{
    g_autoptr(BtRows) rows = bt_db_query_sql(db, sql);

    return bt_rows_next(rows) ? bt_rows_int(rows) : BT_UNKNOWN;
}
