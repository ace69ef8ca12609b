import { Background, Panel, Position, ReactFlow, useReactFlow, type NodeChange } from "@xyflow/react";
import { Maximize, WandSparkles, ZoomIn, ZoomOut } from "lucide-react";
import { memo, useEffect, useMemo, useRef, useState } from "react";
import type { Doc, KettleDetails, Point } from "../api";
import { addBox, commands, FIT } from "../model/commands";
import { boxNamed, linksOf, waysToLink, type Way } from "../model/document";
import { GRID, placed, SCALE, toCanvas, toPlace } from "../model/layout";
import { asText, kindOf, kinds } from "../model/shapes";
import { activeTab, edit, show, updateActive } from "../model/store";
import { IconButton } from "../ui";
import { LinkView, type LinkEdge } from "./LinkView";
import { BoxView, NoteView, TILE, type BoxNode, type NoteNode } from "./Nodes";

export const DRAGGED_TYPE = "application/x-gooseneck-type";
export const LINK_SELECTED = "gooseneck-link";

const nodeTypes = { box: BoxView, note: NoteView };
const edgeTypes = { link: LinkView };
const fitting = { maxZoom: 1, padding: { x: "90px", y: "70px" } } as const;
const snapGrid: [number, number] = [GRID * SCALE, GRID * SCALE];
const LEGIBLE_ZOOM = 0.3;
const NOTE_WIDTH = 300;

// Every tile is the same, so none needs measuring. Names may hold anything, and so are not ids as they stand.
const tile = {
  width: TILE,
  height: TILE,
  measured: { width: TILE, height: TILE },
  handles: [
    { id: null, type: "target" as const, position: Position.Left, x: 0, y: TILE / 2 },
    { id: null, type: "source" as const, position: Position.Right, x: TILE, y: TILE / 2 },
  ],
};
const idOf = (name: string) => `box:${encodeURIComponent(name)}`;
const nameOf = (id: string) => decodeURIComponent(id.slice("box:".length));

function boxNodes(doc: Doc): BoxNode[] {
  return doc.boxes.map(({ name, type, place, body }) => ({
    ...tile,
    id: idOf(name),
    type: "box",
    ariaLabel: name,
    position: toCanvas(place ?? { x: 0, y: 0 }),
    data: { name, kind: kindOf(type, doc.job), job: doc.job, notes: asText(body.notes) },
  }));
}

/** noteNodes gives a Kettle file's notes their own places, and puts those of a YAML file above its boxes. */
function noteNodes(doc: Doc, kettle: KettleDetails | null): NoteNode[] {
  const note = (text: string, position: Point, i: number): NoteNode => {
    const lines = text.split("\n").reduce((sum, line) => sum + Math.max(1, Math.ceil(line.length / 46)), 0);
    const measured = { width: Math.min(NOTE_WIDTH, text.length * 7 + 24), height: lines * 18 + 20 };
    return {
      id: `note:${i}`,
      type: "note",
      data: { text },
      position,
      measured,
      draggable: false,
      selectable: false,
      focusable: false,
      zIndex: -1,
    };
  };
  if (kettle?.pads) return kettle.pads.filter((pad) => pad.text).map((pad, i) => note(pad.text, toCanvas(pad), i));
  const [text, places] = [asText(doc.header.notes).trim(), doc.boxes.flatMap((box) => box.place ?? [])];
  if (!text || places.length === 0) return [];
  const corner = toCanvas({ x: Math.min(...places.map((p) => p.x)), y: Math.min(...places.map((p) => p.y)) });
  return [{ ...note(text, { x: corner.x - 20, y: corner.y - 56 }, 0), origin: [0, 1] }];
}

/** reselect keeps the order in which things were selected, which gives a keyboard's hop its direction. */
function reselect(before: string[], changes: { id: string; selected: boolean }[]) {
  return [...before.filter((id) => !changes.some((change) => change.id === id)), ...changes.filter((c) => c.selected).map((c) => c.id)];
}

interface WayMenuProps {
  ways: Way[];
  at: Point;
  onChoose: (way: Way) => void;
  onClose: () => void;
}

function WayMenu({ ways, at, onChoose, onClose }: WayMenuProps) {
  return (
    <div
      className="menu"
      role="menu"
      aria-label="Kind of hop"
      style={{ left: Math.min(at.x, innerWidth - 180), top: at.y }}
      onMouseDown={(event) => event.preventDefault()}
      onBlur={(event) => event.currentTarget.contains(event.relatedTarget) || onClose()}
      onKeyDown={({ key, target }) => {
        const { nextElementSibling, previousElementSibling } = target as Element;
        if (key === "Escape") onClose();
        (({ ArrowDown: nextElementSibling, ArrowUp: previousElementSibling })[key] as HTMLElement | null | undefined)?.focus();
      }}
    >
      {ways.map((way, i) => (
        <button
          key={way.title}
          role="menuitem"
          autoFocus={i === 0}
          onClick={() => {
            onChoose(way);
            onClose();
          }}
        >
          {way.title}
        </button>
      ))}
    </div>
  );
}

interface Props {
  doc: Doc;
  kettle: KettleDetails | null;
  selected: string[];
  selectedLinks: string[];
}

export const Canvas = memo(function Canvas({ doc: unplaced, kettle, selected, selectedLinks }: Props) {
  const flow = useReactFlow();
  const doc = useMemo(() => placed(unplaced), [unplaced]);
  const [dragged, setDragged] = useState(new Map<string, Point>());
  const [menu, setMenu] = useState<{ ways: Way[]; at: Point }>();

  const boxes = useMemo(() => boxNodes(doc), [doc]);
  const notes = useMemo(() => noteNodes(doc, kettle), [doc, kettle]);
  const nodes = useMemo(
    () => [
      ...notes,
      ...boxes.map((node) => {
        const [isSelected, position] = [selected.includes(node.data.name), dragged.get(node.id)];
        return isSelected || position
          ? { ...node, selected: isSelected, position: position ?? node.position, dragging: Boolean(position) }
          : node;
      }),
    ],
    [notes, boxes, selected, dragged],
  );

  const links = useMemo(
    () =>
      linksOf(doc).map((link): LinkEdge => ({
        id: encodeURIComponent(link.id),
        type: "link",
        source: idOf(link.from),
        target: idOf(link.to),
        data: { link },
        ariaLabel: `${link.from} to ${link.to}`,
      })),
    [doc],
  );
  const edges = useMemo(
    () => links.map((edge) => (selectedLinks.includes(decodeURIComponent(edge.id)) ? { ...edge, selected: true } : edge)),
    [links, selectedLinks],
  );

  function link(from: string, to: string) {
    const [ways, place] = [waysToLink(doc, from, to), boxNamed(doc, to)?.place];
    if (from === to || !place) return;
    if (ways.length === 1) edit(() => ways[0]?.apply(doc) ?? doc);
    else setMenu({ ways, at: flow.flowToScreenPosition(toCanvas(place)) });
  }

  useEffect(() => {
    const fit = () => requestAnimationFrame(() => void flow.fitView(fitting));
    const linkSelected = () => selected.length === 2 && link(...(selected as [string, string]));
    addEventListener(FIT, fit);
    addEventListener(LINK_SELECTED, linkSelected);
    return () => {
      removeEventListener(FIT, fit);
      removeEventListener(LINK_SELECTED, linkSelected);
    };
  });

  // The drawing follows the size of its frame, as when the results open, until the user has moved the view.
  const frame = useRef<HTMLDivElement>(null);
  const isMoved = useRef(false);
  useEffect(() => {
    const observer = new ResizeObserver(() => isMoved.current || commands.fit());
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);

  function changeNodes(changes: NodeChange<BoxNode | NoteNode>[]) {
    const picks = changes.filter((change) => change.type === "select").map((change) => ({ ...change, id: nameOf(change.id) }));
    if (picks.length > 0) updateActive({ selected: reselect(activeTab()?.selected ?? [], picks) });
    const moves = changes.filter((change) => change.type === "position");
    const positions = new Map(moves.flatMap(({ id, position }) => (position ? [[id, position] as const] : [])));
    if (moves.some((move) => move.dragging)) return setDragged(positions);
    if (moves.length === 0) return;
    setDragged(new Map());
    edit(() => ({
      ...doc,
      boxes: doc.boxes.map((box) => {
        const position = positions.get(idOf(box.name));
        return position ? { ...box, place: toPlace(position) } : box;
      }),
    }));
  }

  return (
    <div
      className="canvas"
      ref={frame}
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => {
        event.preventDefault();
        const kind = kinds(doc.job).find(({ type }) => type === event.dataTransfer.getData(DRAGGED_TYPE));
        if (kind) addBox(kind, toPlace(flow.screenToFlowPosition({ x: event.clientX - TILE / 2, y: event.clientY - TILE / 2 })));
      }}
    >
      <ReactFlow<BoxNode | NoteNode, LinkEdge>
        nodes={nodes}
        edges={edges}
        nodeTypes={nodeTypes}
        edgeTypes={edgeTypes}
        fitView
        fitViewOptions={fitting}
        minZoom={0.05}
        maxZoom={2}
        snapToGrid
        snapGrid={snapGrid}
        onlyRenderVisibleElements
        connectionRadius={TILE + 10}
        elevateNodesOnSelect={false}
        connectOnClick={false}
        deleteKeyCode={null}
        zoomOnDoubleClick={false}
        attributionPosition="bottom-right"
        onNodesChange={(changes) => changeNodes(changes.toArray())}
        onEdgesChange={(changes) => {
          const picks = changes.getByType("select").map((change) => ({ ...change, id: decodeURIComponent(change.id) }));
          updateActive({ selectedLinks: reselect(activeTab()?.selectedLinks ?? [], picks) });
        }}
        onMove={(event, { zoom }) => {
          isMoved.current ||= event !== null;
          frame.current?.toggleAttribute("data-distant", zoom < LEGIBLE_ZOOM);
        }}
        // Unlike onConnect, this takes a drop anywhere on a box, not only near its left side.
        onConnectEnd={(_, { fromNode, toNode }) => fromNode && toNode && link(nameOf(fromNode.id), nameOf(toNode.id))}
        onEdgeDoubleClick={(_, edge) => link(nameOf(edge.source), nameOf(edge.target))}
        onNodeDoubleClick={(_, node) => show(node.type === "box" ? { kind: "step", step: node.data.name } : { kind: "properties" })}
      >
        <Background gap={GRID * SCALE * 2} size={1.7} />
        <Panel position="bottom-left" className="toolbar-float">
          <IconButton icon={ZoomOut} label="Zoom out" onClick={() => void flow.zoomOut()} />
          <IconButton icon={ZoomIn} label="Zoom in" onClick={() => void flow.zoomIn()} />
          <IconButton icon={Maximize} label="Fit to the window" keys="F" onClick={commands.fit} />
          <IconButton icon={WandSparkles} label="Arrange" keys="L" onClick={commands.arrange} />
        </Panel>
      </ReactFlow>
      {doc.boxes.length === 0 && (
        <div className="canvas-hint">
          <strong>This pipeline has no steps yet</strong>Click one in the list, or drag it here. Most pipelines start with an input.
        </div>
      )}
      {menu && <WayMenu {...menu} onChoose={(way) => edit(() => way.apply(doc))} onClose={() => setMenu(undefined)} />}
    </div>
  );
});
