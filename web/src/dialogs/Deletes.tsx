// The plan of a delete, its receipt, and its undo.
import { Trash2, Undo2 } from "lucide-react";
import { useCallback, useState } from "react";
import type { Plan, Receipt, RunRef, UndoResult } from "../api";
import { api } from "../client";
import { Setting } from "../form/Control";
import { useAction, useLoaded } from "../hooks";
import { activeTab, attempt, draftOf } from "../model/store";
import { Cell } from "../results/Rows";
import { capital, count, number } from "../text";
import { Button, Modal, Notice, Said } from "../ui";

function Figures({ receipt: r, tense }: { receipt: Receipt; tense: string }) {
  const figures: [string, number][] = [
    ["Keys read", r.keys_read],
    ["Duplicate", r.keys_duplicate],
    ["Rejected", r.keys_rejected],
    ["Not found", r.keys_not_found],
    ...(r.keys_pending > 0 ? [["Not reached", r.keys_pending] as [string, number]] : []),
    ...Object.entries(r.tables ?? {}).map(([table, rows]): [string, number] => [`${tense} from ${table}`, rows]),
    ...Object.entries(r.cleared ?? {}).map(([table, rows]): [string, number] => [`Unlinked in ${table}`, rows]),
    ...Object.entries(r.updated ?? {}).map(([table, rows]): [string, number] => [`Updated in ${table}`, rows]),
    ...Object.entries(r.overwritten ?? {}).map(([table, rows]): [string, number] => [`Updated by triggers in ${table}`, rows]),
    ...(r.other_rows ? [["Other rows changed by triggers", r.other_rows] as [string, number]] : []),
  ];
  return (
    <dl className="figures">
      {figures.map(([title, n]) => (
        <div key={title}>
          <dt>{title}</dt>
          <dd>{number(n)}</dd>
        </div>
      ))}
    </dl>
  );
}

const Lines = ({ title, lines }: { title: string; lines?: string[] }) =>
  lines &&
  lines.length > 0 && (
    <section>
      <h3>{title}</h3>
      <ul className="lines">
        {lines.map((line, i) => (
          <li key={i}>{line}</li>
        ))}
      </ul>
    </section>
  );

const effects: Record<string, string> = {
  block: "would block the delete",
  cascade: "go by the database's cascade",
  delete: "go first",
  "set null": "are set null",
  update: "are updated",
};

export function PlanDialog({ run, question, plan }: { run: RunRef; question: string; plan: Plan }) {
  const [answered, setAnswered] = useState(false);
  const answer = (yes: boolean) => {
    setAnswered(true);
    attempt(api("run/answer", { run: run.run, call: 0, question, yes }));
  };
  const action = plan.set ? `Update ${count(plan.rows_updated ?? 0, "row")}` : `Delete ${count(plan.rows_deleted, "row")}`;
  const facts = [
    ["Database", `${plan.database} (${plan.server})`],
    ["Identity", plan.server_id],
    [
      "Table",
      `${plan.schema ? `${plan.schema}.` : ""}${plan.table}, which holds ${plan.table_rows_estimated ? "about " : ""}${count(plan.table_rows, "row")}`,
    ],
    ["Key", (plan.keys ?? []).join(", ")],
    ["Set", plan.set?.join(", ")],
    ["Where", plan.where],
    ["Undo", plan.undo ? "Every row is archived first" : "None"],
  ];
  return (
    <Modal
      title={`${action} ${plan.set ? "of" : "from"} ${plan.table}?`}
      subtitle={`This step has ${plan.set ? "updated" : "deleted"} nothing yet.`}
      onClose={() => answer(false)}
      footer={
        <>
          <Button data-focus disabled={answered} onClick={() => answer(false)}>
            Stop the run
          </Button>
          <Button className="danger" icon={Trash2} disabled={answered} onClick={() => answer(true)}>
            {action}
          </Button>
        </>
      }
    >
      <div className="stack">
        {!plan.undo && <Notice tone="bad">Undo is off, so there is no way back.</Notice>}
        {plan.warnings?.map((warning) => (
          <Notice key={warning} tone="warning">
            {warning}
          </Notice>
        ))}
        <Figures receipt={plan} tense="To delete" />
        <dl className="facts">
          {facts.map(
            ([title, text]) =>
              text && (
                <div key={title}>
                  <dt>{title}</dt>
                  <dd>{text}</dd>
                </div>
              ),
          )}
        </dl>
        {plan.sample && plan.sample.length > 0 && (
          <section>
            <h3>Some of the rows</h3>
            <div className="framed">
              <table>
                <thead>
                  <tr>
                    {plan.sample_columns?.map((name, i) => (
                      <th key={i}>{name}</th>
                    ))}
                  </tr>
                </thead>
                <tbody>
                  {plan.sample.map((row, i) => (
                    <tr key={i}>
                      {row.map((text, j) => (
                        <td key={j}>
                          <Cell text={text} />
                        </td>
                      ))}
                    </tr>
                  ))}
                </tbody>
              </table>
            </div>
          </section>
        )}
        <Lines
          title="Rows that refer to them"
          lines={plan.references
            ?.filter((r) => r.rows > 0)
            .map((r) => `${number(r.rows)} in ${r.table} ${effects[r.effect] ?? r.effect} (${r.foreign_key})`)}
        />
        <Lines title="Some keys that were not found" lines={plan.not_found} />
        <Lines title="Keys that match several rows" lines={plan.several} />
        <Lines title="Rejected keys" lines={plan.rejected} />
      </div>
    </Modal>
  );
}

export function ReceiptView({ receipt }: { receipt: Receipt }) {
  return (
    <section className="stack">
      <div>
        <h2>
          {receipt.set
            ? `Updated ${count(receipt.rows_updated ?? 0, "row")} of ${receipt.table}`
            : `Deleted ${count(receipt.rows_deleted, "row")} from ${receipt.table}`}
        </h2>
        <p className="muted">
          {receipt.database} · run {receipt.run} · {receipt.archive ? "the rows are archived" : "no archive was kept"}
        </p>
      </div>
      <Figures receipt={receipt} tense="Deleted" />
      {!!receipt.unarchived && (
        <Notice tone="warning">{`Undo cannot put back ${count(receipt.unarchived, "row")} that triggers changed.`}</Notice>
      )}
      {receipt.kept_in_history && (
        <Notice tone="warning">{`The database keeps the rows of ${receipt.kept_in_history.join(", ")} as history.`}</Notice>
      )}
      {receipt.orphans?.map((left) => (
        <Notice key={left.rule} tone="warning">
          {`${left.uncounted ? "Some rows" : count(left.rows, "row")} of ${left.table} may still refer to deleted rows, since ${left.reason}.`}
        </Notice>
      ))}
      {receipt.archived_to && <Notice tone="good">{`The rows were copied to ${receipt.archived_to}.`}</Notice>}
      {receipt.out_of_time && <Notice tone="warning">Its run time is over. Run it again to go on.</Notice>}
      {receipt.in_doubt && <Notice tone="warning">One more transaction may have committed; resume or undo will find out.</Notice>}
      {receipt.resumable && (
        <Notice tone="warning">
          It did not finish. To carry on, run <code>gooseneck resume {receipt.run}</code>.
        </Notice>
      )}
    </section>
  );
}

export function UndoDialog({ run, onClose }: { run: string; onClose: () => void }) {
  const [typed, setTyped] = useState("");
  const [password, setPassword] = useState({ text: "" });
  const undo = useCallback(
    (confirmed: boolean) => {
      const tab = activeTab();
      return api("undo", { run, confirmed, draft: tab ? draftOf(tab) : null, password: password.text });
    },
    [run, password],
  );
  const asked = useLoaded(useCallback(() => undo(false), [undo]));
  const [done, confirm] = useAction<UndoResult>();
  const pending = done.value ? null : asked.value?.pending;
  const result = pending ? undefined : (done.value ?? asked.value);
  const receipt = result?.receipt;
  return (
    <Modal
      title={`Undo run ${run}`}
      subtitle="It never overwrites a row that has appeared since."
      size="small"
      onClose={onClose}
      footer={
        <>
          <Button data-focus onClick={onClose}>
            {receipt ? "Done" : "Cancel"}
          </Button>
          {asked.error && (
            <Button className="primary" busy={asked.busy} onClick={() => setPassword({ text: typed })}>
              Try again
            </Button>
          )}
          {pending && (
            <Button className="primary" icon={Undo2} busy={done.busy} onClick={() => confirm(() => undo(true))}>
              Put them back
            </Button>
          )}
        </>
      }
    >
      <div className="stack">
        {asked.busy && <p className="muted">Checking the archive and the tables…</p>}
        <Said outcome={asked} />
        {asked.error && (
          <Setting
            title="Password"
            doc="The record of a run holds no password. If the database wants one, type it here or open the pipeline that ran."
          >
            <input type="password" aria-label="Password" value={typed} onChange={({ target }) => setTyped(target.value)} />
          </Setting>
        )}
        {Object.entries(pending ?? {}).map(([place, tables]) => (
          <Lines
            key={place}
            title={`To put back in ${place}`}
            lines={Object.entries(tables).map(([table, rows]) => `${count(rows, "row")} of ${table}`)}
          />
        ))}
        <Said outcome={done} />
        {receipt && (
          <Notice tone="good">{`Put back ${count(receipt.rows_restored, "row")}.${receipt.rows_already_there ? ` ${number(receipt.rows_already_there)} were there already.` : ""}`}</Notice>
        )}
        {result?.shortfall?.split("\n").map((line) => (
          <Notice key={line} tone="bad">{`${capital(line)}.`}</Notice>
        ))}
        <Lines title="Conflicts" lines={receipt?.conflicting} />
        <Lines title="Not as they were" lines={receipt?.alterations} />
        <Lines title="Schema changes" lines={receipt?.schema_changes} />
      </div>
    </Modal>
  );
}
