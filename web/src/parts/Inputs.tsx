/** The `inputs` view: the files that a build's compiles, or one of them, read. */
import type { Input, Rows } from "../rows";
import { NoRows } from "./basics";
import { Table } from "./Table";
import type { Column } from "./table-model";

const COLUMNS: Column<Input>[] = [
  { id: "path", title: "File", get: (row) => row.path },
  { id: "commands", title: "Compiles that read it", get: (row) => row.commands, metric: "count" },
  { id: "size", title: "Size", get: (row) => row.size, metric: "size", total: "sum" },
];

export const Inputs = (props: { rows: Rows<Input>; sort: string; query: URLSearchParams }) =>
  props.rows.length > 0 ? (
    <Table noun="file" columns={COLUMNS} {...props} />
  ) : (
    <NoRows hint={props.rows.hint}>This build has no inputs.</NoRows>
  );
