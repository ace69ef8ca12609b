// The server's API, as internal/command/studio defines it.

/** A setting as a file holds it. Every scalar is text. */
export type Value = string | null | Value[] | Mapping;
export interface Mapping {
  [key: string]: Value;
}

export interface Point {
  x: number;
  y: number;
}
export interface Box {
  name: string;
  type: string;
  body: Mapping;
  place: Point | null;
}
export type When = "on_success" | "on_failure" | "always";
export interface Hop {
  from: string;
  to: string;
  when: When;
}
export interface Doc {
  job: boolean;
  header: Mapping;
  boxes: Box[];
  hops: Hop[];
}

export interface Values {
  params: Record<string, string>;
  variables: Record<string, string>;
}
export interface Draft extends Values {
  name: string;
  base: string;
  document: Doc | null;
  original: boolean;
}

export interface Property {
  key: string;
  doc: string;
  shape: number;
  default?: string;
  role?: string;
  required?: boolean;
  advanced?: boolean;
  secret?: boolean;
  short?: boolean;
}
export interface Shape {
  name: string;
  form: "string" | "integer" | "number" | "boolean" | "duration" | "array" | "map" | "object" | "any";
  choices?: string[];
  item: number;
  properties: Property[];
}
export interface Kind {
  type: string;
  title: string;
  category: string;
  doc: string;
  shape: number;
  source?: boolean;
  rejects?: boolean;
}
export interface Catalogue {
  shapes: Shape[];
  steps: Kind[];
  entries: Kind[];
  header: number;
  step_header: number;
  entry_header: number;
}

export interface Kettle {
  saves_as: string;
  pads: (Point & { text: string })[] | null;
  idle: string[] | null;
  unsupported: Record<string, string>;
  read_only: boolean;
}
export interface Listing {
  folder: string;
  files: { name: string; job: boolean }[];
  data: string[];
}
export interface Field {
  name: string;
  type: string;
}
export interface Variable {
  name: string;
  value: string;
  origin: string;
}
export interface Problem {
  step: string;
  line: number;
  message: string;
  warning: boolean;
}
export interface Examination {
  text: string;
  document: Doc | null;
  problems: Problem[];
  variables: Variable[];
  undefined: string[];
  incoming: Record<string, Field[]>;
  callees: Record<string, string>;
}

export type State = "waiting" | "running" | "finished" | "failed" | "stopped";
export interface Stats {
  step: string;
  copy: number;
  state: State;
  elapsed_ns: number;
  input: number;
  output: number;
  read: number;
  written: number;
  updated: number;
  rejected: number;
}
export interface Line {
  number: number;
  time: string;
  level: string;
  subject: string;
  message: string;
}
export interface Call {
  id: number;
  step: string;
  path: string;
  name: string;
  state: State;
}
export type Row = (string | null)[];
export type Counts = Record<string, number>;
export interface Receipt {
  run: string;
  step: string;
  database: string;
  table: string;
  rows_deleted: number;
  tables: Counts | null;
  cleared?: Counts;
  overwritten?: Counts;
  other_rows?: number;
  unarchived?: number;
  kept_in_history?: string[];
  server_id?: string;
  keys_read: number;
  keys_duplicate: number;
  keys_rejected: number;
  keys_not_found: number;
  keys_pending: number;
  archive?: string;
  resumable?: boolean;
  in_doubt?: boolean;
}
export interface Plan extends Receipt {
  server: string;
  schema?: string;
  keys: string[];
  where?: string;
  undo: boolean;
  table_rows: number;
  table_rows_estimated: boolean;
  sample_columns: string[] | null;
  sample: Row[];
  not_found?: string[];
  several?: string[];
  rejected?: string[];
  warnings?: string[];
  references?: { table: string; foreign_key: string; effect: string; rows: number }[];
}
export interface Status {
  state: State;
  error: string;
  elapsed_ns: number;
  ended: boolean;
  steps: Stats[];
  rows: Counts;
  errors: Record<string, string>;
  hops: { from: string; to: string; rows: number }[];
  calls: Call[];
  log: Line[];
  points: { elapsed_ns: number; rows: Counts }[];
  question: { id: string; subject: Plan } | null;
  receipts: Receipt[];
}
export interface Recorded {
  run: string;
  title: string;
  started: string;
  state: string;
  problem?: string;
  deletes: Receipt[] | null;
}
export interface History {
  runs: { id: string; name: string; started: string; elapsed_ns: number; state: State }[];
  deletes: Recorded[];
}
export interface Undone {
  pending: Record<string, Counts> | null;
  receipt: {
    rows_restored: number;
    tables: Counts;
    rows_already_there: number;
    conflicts: number;
    conflicting?: string[];
    alterations?: string[];
    schema_changes?: string[];
  };
  shortfall?: string;
}

export interface RunRef {
  run: string;
  call: number;
}
export interface TableName {
  catalog?: string;
  schema?: string;
  name: string;
}
export interface Properties {
  path: string;
  version: string;
  text: string;
}
type Browsing = Draft & { connection: string; table?: TableName };
type Nothing = Record<string, never>;

interface Routes {
  catalogue: [Nothing, Catalogue];
  files: [Nothing, Listing];
  open: [{ name: string }, { version: string; text: string; document: Doc | null; kettle: Kettle | null }];
  version: [{ name: string }, string];
  save: [Draft & { version: string }, { name: string; version: string; text: string }];
  properties: [Nothing, Properties];
  "properties/save": [Properties, Nothing];
  examine: [Draft, Examination];
  fields: [Draft & { step: string }, Field[]];
  propose: [Draft & { step: string }, { fields: Mapping[]; rows: number }];
  connect: [Browsing, string];
  tables: [Browsing, { catalog: string; schemas: string[]; tables: TableName[] }];
  table: [Browsing, { columns: string[]; primary_key: string[] }];
  run: [Draft & { preview: string; rows: number }, string];
  "run/status": [RunRef & { after: number; chart: boolean }, Status];
  "run/rows": [RunRef & { step: string; from: number }, { fields: Field[]; rows: Row[]; total: number }];
  "run/stop": [RunRef, Nothing];
  "run/answer": [RunRef & { question: string; yes: boolean }, Nothing];
  runs: [Nothing, History];
  undo: [{ run: string; confirmed: boolean; draft: Draft | null; password: string }, Undone];
}

/** Conflict is the server's refusal to write over a file that has changed. */
export class Conflict extends Error {}

export async function api<R extends keyof Routes>(route: R, request: Routes[R][0]): Promise<Routes[R][1]> {
  const response = await fetch(`/api/${route}`, { method: "POST", body: JSON.stringify(request) }).catch(() => {
    throw new Error("the studio does not answer; start it again, and open the address that it prints");
  });
  if (response.ok) return (await response.json()) as Routes[R][1];
  if (response.headers.get("Content-Type") !== "application/json") throw new Error(await response.text());
  const { error } = (await response.json()) as { error: string };
  throw response.status === 409 ? new Conflict(error) : new Error(error);
}
