import { useVirtualizer } from "@tanstack/react-virtual";
import { useCallback, useEffect, useMemo, useRef, useState } from "react";
import type { Field, RunRef } from "../api";
import { api } from "../client";
import { useLoaded } from "../hooks";
import { attempt } from "../model/store";
import { classes, count, number } from "../text";
import { Empty } from "../ui";

type Row = (string | null)[];

const PAGE = 500;
const ROW_HEIGHT = 28;

export const Cell = ({ text }: { text: string | null }) => (text === null ? <i className="null">null</i> : text);

const nothing: { fields: Field[]; total: number; rows: Row[] } = { fields: [], total: 0, rows: [] };

interface Props extends RunRef {
  step: string;
  /** Changes whenever the step may have more rows. */
  progress: string;
}

/** Rows shows the rows that left a step. It holds only the pages that have been looked at, and draws only what is in view. */
export function Rows({ run, call, step, progress }: Props) {
  const first = useLoaded(
    useCallback(() => api("run/rows", { run, call, step, from: 0 }).then((page) => ({ ...page, progress })), [run, call, step, progress]),
  );
  const { fields, total, rows: head } = first.value ?? nothing;
  const [pages, setPages] = useState(new Map<number, Row[]>());
  const scroller = useRef<HTMLDivElement>(null);
  const virtual = useVirtualizer({ count: total, getScrollElement: () => scroller.current, estimateSize: () => ROW_HEIGHT, overscan: 12 });
  const items = virtual.getVirtualItems();
  const rowAt = (index: number) => (index < PAGE ? head : pages.get(Math.floor(index / PAGE)))?.[index % PAGE];

  const lacking = Math.floor((items.find(({ index }) => !rowAt(index))?.index ?? 0) / PAGE);
  useEffect(() => {
    if (lacking === 0) return undefined;
    const timer = setTimeout(
      () =>
        attempt(
          api("run/rows", { run, call, step, from: lacking * PAGE }).then(({ rows }) =>
            setPages((known) => new Map(known).set(lacking, rows)),
          ),
        ),
      30,
    );
    return () => clearTimeout(timer);
  }, [run, call, step, lacking, total]);

  const lengths = useMemo(() => {
    const seen = [head, ...pages.values()].flat();
    return fields.map(({ name, type }, i) => seen.reduce((most, row) => Math.max(most, row[i]?.length ?? 4), name.length + type.length));
  }, [fields, head, pages]);

  if (first.error) return <Empty>{first.error}</Empty>;
  if (first.value && fields.length === 0 && total === 0) return <Empty>No rows have left {step}.</Empty>;
  const columns = {
    gridTemplateColumns: [number(total).length, ...lengths].map((length) => `${Math.min(420, 30 + 8 * length)}px`).join(" "),
  };
  const look = (i: number) => classes(/Integer|Number/.test(fields[i]?.type ?? "") && "numeric");
  return (
    <>
      <div className="grid" ref={scroller} role="table" aria-label={`Rows of ${step}`} aria-rowcount={total} tabIndex={0}>
        <div className="grid-row grid-head" role="row" style={columns}>
          <span />
          {fields.map(({ name, type }, i) => (
            <span key={i} role="columnheader" className={look(i)}>
              {name} <small>{type}</small>
            </span>
          ))}
        </div>
        <div style={{ height: virtual.getTotalSize() }} className="virtual">
          {items.map(({ index, start }) => (
            <div key={index} className="grid-row" role="row" style={{ ...columns, transform: `translateY(${start}px)` }}>
              <span className="numeric muted">{number(index + 1)}</span>
              {rowAt(index)?.map((text, i) => (
                <span key={i} role="cell" className={look(i)} title={text ?? undefined}>
                  <Cell text={text} />
                </span>
              ))}
            </div>
          ))}
        </div>
      </div>
      <p className="panel-foot">
        {count(total, "row")} kept from {step}
      </p>
    </>
  );
}
