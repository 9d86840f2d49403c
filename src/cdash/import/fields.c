#include "cdash/import/fields.h"

#include "base/text.h"

/* Whatever changes as more of a build arrives must be among these. */
#define BUILD_FIELDS                                                                               \
    "id name stamp buildType generator command sourceDirectory binaryDirectory "                   \
    "operatingSystemName operatingSystemPlatform operatingSystemRelease operatingSystemVersion "   \
    "compilerName compilerVersion startTime endTime submissionTime configureDuration "             \
    "buildDuration testDuration configureErrorsCount configureWarningsCount buildErrorsCount "     \
    "buildWarningsCount passedTestsCount failedTestsCount notRunTestsCount subProject configure "  \
    "#targets #commands #tests #buildErrors"

const BtCdashRelation bt_cdash_relations[] = {
    {"builds", "Project", "Build", BUILD_FIELDS " site updateStep children", 20},
    {"children", "Build", "Build", BUILD_FIELDS, 100},
    {"site", "Build", "Site", "name"},
    {"subProject", "Build", "SubProject", "name"},
    {"configure", "Build", "Configure", "command returnValue"},
    {"updateStep", "Build", "Update", "command type status revision priorRevision"},
    {"updateFiles", "Update", "UpdateFile",
     "fileName authorName authorEmail committerName committerEmail checkinDate log revision "
     "priorRevision status",
     200},
    {"targets", "Build", "Target", "id name type labels", 500},
    {"commands", "Build", "BuildCommand",
     "id type startTime duration command workingDirectory result source language config target "
     "measurements outputs",
     500},
    {"target", "BuildCommand", "Target", "name"},
    {"measurements", "BuildCommand", "BuildMeasurement", "name type value", 50},
    {"outputs", "BuildCommand", "BuildCommandOutput", "name size", 50},
    {"tests", "Build", "Test",
     "id name status runningTime startTime details path command output labels testMeasurements",
     100},
    {"testMeasurements", "Test", "TestMeasurement", "name type value"},
    {"buildErrors", "Build", "BuildError",
     "id type sourceFile stdOutput stdError workingDirectory exitCondition language targetName "
     "outputFile outputType logLine sourceLine command labels",
     100},
    {"labels", NULL, "Label", "text", 50},
    {NULL},
};

const BtCdashRelation *bt_cdash_relation(const char *name)
{
    for (const BtCdashRelation *relation = bt_cdash_relations; relation->name; relation++) {
        if (bt_equal(relation->name, name))
            return relation;
    }
    return NULL;
}
