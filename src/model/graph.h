/* A build's dependencies are kept as its files of kind "graph". Each has a line for each output:
 * the output and its inputs, between tabs. An output is a command's key, or a file that no command
 * of the build wrote. A name that begins with '<' is no file, and holds only within its graph. */
#pragma once

#define BT_GRAPH_KIND "graph"
/* The name of the one from the build folder, which leaves out the commands that it does not know.
 */
#define BT_GATHERED_GRAPH "dependencies.tsv"

/* Among the inputs: the command runs in a pool. Its depth and its number follow. */
#define BT_GRAPH_POOL "<pool "
/* On a line of its own: the build had at most as many cores as follow. */
#define BT_GRAPH_CORES "<cores "
