import { useCallback, useMemo, useState, type ReactNode } from "react";
import type { Doc, Field } from "../api";
import { api } from "../client";
import { useAction, useLoaded } from "../hooks";
import { draftOf, type Tab } from "../model/store";
import { own } from "../text";
import { EditingContext, VariablesContext, type Editing } from "./context";

/** useEdit gives a dialog its own copy of the document, which is examined as it changes. */
export function useEdit(opened: Tab, step?: string) {
  const [tab] = useState(opened);
  const [doc, setDoc] = useState(tab.now.doc as Doc);
  const draft = useMemo(() => draftOf(tab, doc), [tab, doc]);
  const examination =
    useLoaded(
      useCallback(() => api("examine", draft), [draft]),
      200,
    ).value ?? tab.examination;
  const [found, find] = useAction<Field[]>();
  const known = step === undefined ? [] : (own(examination?.incoming, step) ?? found.value);
  const editing: Editing = {
    doc,
    setDoc,
    draft,
    step,
    fields: known?.map(({ name, type }) => ({ text: name, detail: type })) ?? [],
    findFields: () => step && !known && !found.busy && find(() => api("fields", { ...draft, step })),
  };
  const provide = (children: ReactNode) => (
    <EditingContext value={editing}>
      <VariablesContext value={examination?.variables ?? []}>{children}</VariablesContext>
    </EditingContext>
  );
  return { ...editing, problems: examination?.problems ?? [], fieldsError: found.error, isChanged: doc !== tab.now.doc, provide };
}
