import { KeyRound, ScanSearch, Search } from "lucide-react";
import { useState } from "react";
import type { Box, Mapping, Problem, TableName } from "../api";
import { api } from "../client";
import { KindIcon } from "../canvas/KindIcon";
import { useEditing } from "../form/context";
import { Form, Setting, type Extras } from "../form/Control";
import { Browse } from "../form/Database";
import { useEdit } from "../form/useEdit";
import { useAction } from "../hooks";
import { boxNamed, rename, settingsShape, settle, withBox, withSettings } from "../model/document";
import { asList, asMap, asObject, asText, catalogue, kindOf, propertyOf, shapeAt, withKey, withSetting, type Given } from "../model/shapes";
import { edit, show, updateActive, type Tab } from "../model/store";
import { count, own } from "../text";
import { Button, Cancel, Empty, Modal, Notice, Prose, Said, Tabs } from "../ui";

/** useHelpers adds Browse, Primary key and Get fields to any type whose settings have the usual names. */
function useHelpers(box: Box) {
  const { doc, setDoc, draft } = useEditing();
  const shape = settingsShape(doc, box);
  const settings = asObject(box.body[box.type], shape);
  const has = (...keys: string[]) => keys.every((key) => propertyOf(shape, key));
  const set = (changes: Record<string, Given>) =>
    setDoc((current) =>
      withBox(current, box.name, (b) =>
        withSettings(
          b,
          Object.entries(changes).reduce((all, [key, value]) => withSetting(all, shape, key, value), asObject(b.body[b.type], shape)),
        ),
      ),
    );

  const [isBrowsing, setBrowsing] = useState(false);
  const [described, describe] = useAction<string[]>();
  const [proposed, propose] = useAction<string>();
  const connection = asText(settings.connection);
  const keysShape = shapeAt(shapeAt(propertyOf(shape, "keys")?.shape ?? 0).item);
  const hasKeys = has("connection", "table", "keys") && propertyOf(keysShape, "column") && propertyOf(keysShape, "field");

  const fillKeys = (table: TableName) =>
    describe(async () => {
      const { columns, primary_key } = await api("table", { ...draft, connection, table });
      if (primary_key.length === 0) throw new Error(`${table.name} has no primary key; add the columns to compare yourself`);
      set({ keys: primary_key.map((column): Mapping => ({ column, field: column })) });
      return columns;
    });

  const extras: Record<string, Extras> = {};
  if (has("connection", "table")) {
    const choose = (table: TableName) => {
      setBrowsing(false);
      set({ catalog: undefined, schema: table.schema || undefined, table: table.name });
      if (hasKeys && (asList(settings.keys).length === 0 || table.name !== settings.table)) fillKeys(table);
    };
    extras.table = {
      actions: (
        <Button className="link" icon={Search} disabled={!connection} onClick={() => setBrowsing(true)}>
          Browse
        </Button>
      ),
      below: isBrowsing && (
        <Browse connection={connection} schema={asText(settings.schema)} onChoose={choose} onClose={() => setBrowsing(false)} />
      ),
    };
  }
  if (hasKeys) {
    const table = { catalog: asText(settings.catalog), schema: asText(settings.schema), name: asText(settings.table) };
    extras.keys = {
      actions: (
        <Button className="link" icon={KeyRound} busy={described.busy} disabled={!table.name} onClick={() => fillKeys(table)}>
          Use the primary key
        </Button>
      ),
      below: <Said outcome={described} />,
      suggestions: described.value?.map((text) => ({ text })),
    };
  }
  if (kindOf(box.type, doc.job).source && has("file", "fields", "header")) {
    const getFields = async () => {
      const { fields, rows } = await api("propose", { ...draft, step: box.name });
      set({ fields: fields.map((field) => ({ ...field })) }); // a copy has no interface, so it counts as a Mapping
      return `Found ${count(fields.length, "field")}, with types that fit the first ${count(rows, "row")}.`;
    };
    extras.fields = {
      actions: (
        <Button className="link" icon={ScanSearch} busy={proposed.busy} onClick={() => propose(getFields)}>
          Get fields
        </Button>
      ),
      below: <Said outcome={proposed} />,
    };
  }
  return extras;
}

function Settings({ box, advanced }: { box: Box; advanced: boolean }) {
  const { doc, setDoc } = useEditing();
  const shape = settingsShape(doc, box);
  const extras = useHelpers(box);
  const settings = asObject(box.body[box.type], shape);
  const unknown = Object.keys(settings).filter((key) => !propertyOf(shape, key));
  const change = (next: Given) => setDoc((current) => withBox(current, box.name, (b) => withSettings(b, next)));
  return (
    <>
      <Form
        shape={shape}
        properties={shape.properties.filter((p) => Boolean(p.advanced) === advanced)}
        value={box.body[box.type]}
        onChange={change}
        extras={extras}
      />
      {!advanced &&
        unknown.map((key) => (
          <Setting key={key} title={key} doc="This type has no such setting.">
            <Button onClick={() => change(withKey(settings, key, undefined))}>Remove it</Button>
          </Setting>
        ))}
    </>
  );
}

export function Problems({ problems }: { problems: Problem[] }) {
  const [first] = problems;
  return (
    <div className="footer-note" title={problems.map((problem) => problem.message).join("\n")}>
      {first && (
        <Notice tone={first.warning ? "warning" : "bad"}>
          {first.message + (problems.length > 1 ? ` (and ${problems.length - 1} more)` : "")}
        </Notice>
      )}
    </div>
  );
}

export function StepDialog({ tab, step }: { tab: Tab; step: string }) {
  const { doc, setDoc, problems, fieldsError, isChanged, provide } = useEdit(tab, step);
  const [name, setName] = useState(step);
  const [page, setPage] = useState<"settings" | "advanced">("settings");
  const box = boxNamed(doc, step);
  if (!box) return null;
  const kind = kindOf(box.type, doc.job);
  const header = shapeAt(doc.job ? catalogue.entry_header : catalogue.step_header);
  const isFree = name.trim() !== "" && (name === step || !boxNamed(doc, name));
  const unsupported = own(tab.kettle?.unsupported, step);

  const common = (...keys: string[]) => (
    <Form
      shape={header}
      properties={header.properties.filter((p) => keys.includes(p.key))}
      value={box.body}
      onChange={(body) => setDoc(withBox(doc, step, (b) => ({ ...b, body: asMap(body) })))}
    />
  );
  function submit() {
    if (!isFree) return;
    if (isChanged || name !== step) edit((before) => rename(settle(doc, before), step, name));
    updateActive({ selected: [name] });
    show();
  }
  const mine = problems.filter((problem) => problem.step === step);
  const fieldsProblem = fieldsError ? [{ step, line: 0, message: fieldsError, warning: true }] : [];
  return provide(
    <Modal
      title={unsupported ?? kind.title}
      subtitle={!unsupported && <Prose text={kind.doc.split(/(?<=\.)\s+(?=[A-Z])/)[0] ?? ""} />}
      size="large"
      icon={<KindIcon kind={kind} size={38} />}
      onSubmit={submit}
      page={page}
      above={
        <Tabs
          label="Pages"
          tabs={[
            ["settings", "Settings"],
            ["advanced", "Advanced"],
          ]}
          current={page}
          onChange={setPage}
        />
      }
      footer={
        <>
          <Problems problems={[...fieldsProblem, ...mine]} />
          <Cancel />
          <Button className="primary" disabled={!isFree} onClick={submit}>
            Apply
          </Button>
        </>
      }
    >
      {unsupported ? (
        <Empty>This type is not supported, so its settings cannot be shown.</Empty>
      ) : (
        <div className="form">
          {page === "settings" && (
            <Setting title="Name" wide doc={isFree ? undefined : "Each needs a name of its own."}>
              <input aria-label="Step name" value={name} aria-invalid={!isFree} onChange={({ target }) => setName(target.value)} />
            </Setting>
          )}
          <Settings box={box} advanced={page === "advanced"} />
          {page === "settings"
            ? common("notes")
            : common(kind.rejects || box.body.on_error ? "on_error" : "", "distribute", "copies", "parallel")}
        </div>
      )}
    </Modal>,
  );
}
