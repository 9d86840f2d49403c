# What the `thread` preset adds, so that ThreadSanitizer can follow GLib.
set(wrapped
  g_async_queue_pop g_async_queue_push g_async_queue_push_front g_async_queue_try_pop
  g_cond_wait g_cond_wait_until g_mutex_lock g_mutex_unlock
  g_dataset_destroy g_dataset_id_get_data g_dataset_id_set_data_full
  g_quark_from_string g_quark_try_string
  g_once_impl g_once_init_enter g_once_init_leave
  g_thread_pool_free g_thread_pool_new g_thread_pool_push)
list(TRANSFORM wrapped PREPEND "LINKER:--wrap=")

add_executable(test_races test_races.c)
target_link_libraries(test_races PRIVATE buildtrend_core)
add_test(NAME test_races COMMAND test_races)

add_library(glib_annotations OBJECT glib_annotations.c)
target_link_libraries(glib_annotations PRIVATE buildtrend_core)
target_link_options(glib_annotations INTERFACE ${wrapped})
foreach(program buildtrend test_races)
  target_link_libraries(${program} PRIVATE glib_annotations)
endforeach()
