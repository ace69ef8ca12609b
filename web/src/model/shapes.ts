// Reading and changing settings by their shapes. A file may give a lone value for a list of one, or for an object's
// short setting; what the user has not touched keeps that spelling.
import type { Catalogue, Kind, Mapping, Property, Shape, Value } from "../api";
import { api } from "../client";

export let catalogue: Catalogue;

export async function loadCatalogue() {
  catalogue = await api("catalogue", {});
}

export const shapeAt = (index: number) => catalogue.shapes[index] as Shape;
export const kinds = (job: boolean) => (job ? catalogue.entries : catalogue.steps);
export const kindOf = (type: string, job: boolean) => kinds(job).find((kind) => kind.type === type) as Kind;
export const propertyOf = (shape: Shape, key: string) => shape.properties.find((p) => p.key === key);

/** A setting is absent when it is undefined. */
export type Given = Value | undefined;

export const isMapping = (value: Given): value is Mapping => typeof value === "object" && value !== null && !Array.isArray(value);
export const isScalar = (shape: Shape) => !["array", "map", "object"].includes(shape.form);
export const asText = (value: Given) => (typeof value === "string" ? value : "");
export const isYes = (value: Given) => /^(true|y|yes|1)$/i.test(asText(value));
export const asList = (value: Given): Value[] => (Array.isArray(value) ? value : value == null ? [] : [value]);
export const asMap = (value: Given): Mapping => (isMapping(value) ? value : {});

export function asObject(value: Given, shape: Shape): Mapping {
  const short = shape.properties.find((p) => p.short);
  return !isMapping(value) && value != null && short ? { [short.key]: value } : asMap(value);
}

export function fromObject(object: Mapping, before: Given, shape: Shape): Given {
  const [first, ...others] = Object.entries(object);
  if (!first) return undefined;
  const isShort = others.length === 0 && propertyOf(shape, first[0])?.short && !isMapping(first[1]) && !isMapping(before);
  return isShort ? first[1] : object;
}

export function fromList(items: Value[], before: Given): Given {
  if (items.length === 0) return undefined;
  return items.length === 1 && typeof items[0] === "string" && !Array.isArray(before) ? items[0] : items;
}

/** withKey sets a key in its place, or removes it. */
export function withKey(mapping: Mapping, key: string, value: Given): Mapping {
  if (value !== undefined) return { ...mapping, [key]: value };
  return Object.fromEntries(Object.entries(mapping).filter(([other]) => other !== key));
}

/** withSetting is withKey for an object, whose new keys go where its shape has them. */
export function withSetting(object: Mapping, shape: Shape, key: string, value: Given): Mapping {
  if (value === undefined || key in object) return withKey(object, key, value);
  const rank = (name: string) => shape.properties.findIndex((p) => p.key === name);
  const entries = Object.entries(object);
  const place = entries.findLastIndex(([other]) => rank(other) < rank(key)) + 1;
  return Object.fromEntries(entries.toSpliced(place, 0, [key, value]));
}

/** mapTexts replaces each text by what change makes of it. Whatever stays the same keeps its identity. */
export function mapTexts(value: Given, shape: Shape, change: (text: string, property: Property) => Given, property?: Property): Given {
  if (value == null) return value;
  if (isScalar(shape)) return typeof value === "string" && property ? change(value, property) : value;
  if (shape.form === "array") {
    const items = asList(value);
    const next = items.map((item) => mapTexts(item, shapeAt(shape.item), change, property));
    return next.every((item, i) => item === items[i])
      ? value
      : fromList(
          next.filter((item) => item !== undefined),
          value,
        );
  }
  const before = asObject(value, shape);
  let after = before;
  for (const [key, item] of Object.entries(before)) {
    const inner = shape.form === "map" ? property : propertyOf(shape, key);
    const next = inner ? mapTexts(item, shapeAt(shape.form === "map" ? shape.item : inner.shape), change, inner) : item;
    if (next !== item) after = withKey(after, key, next);
  }
  return after === before ? value : fromObject(after, value, shape);
}
