/* A test's key is its name, without an address or a time in it. Once a build has had that name in
 * two suites or folders, the job's tests of that name are "NAME (SUITE)", earlier ones included. */
#pragma once

#include "store/builds.h"
#include "store/stage.h"

/* Chooses the keys of the staged tests, before their steps are looked up. */
void bt_test_keys_resolve(BtDb *db, const BtBuild *build, BtStage *stage);
