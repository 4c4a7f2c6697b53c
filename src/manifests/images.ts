// `--image NAME=REF`
import type { Problem } from '../model/errors.js';
import { isJsonObject, type Json } from '../model/json.js';
import type { Manifest } from '../model/manifest.js';
import { listSome } from '../model/text.js';
import { canonicalName, imageName, isImageReference } from './image-reference.js';

/** The keys of a container or a list of them. `container`, `script` and `sidecars` are in Argo's templates. */
const CONTAINER_KEYS = new Set([
  'containers',
  'initContainers',
  'ephemeralContainers',
  'container',
  'script',
  'sidecars',
]);
const MAX_LISTED = 20;

export function replaceImages(
  manifests: Manifest[],
  images: readonly string[],
): { manifests: Manifest[]; problems: Problem[] } {
  const { objects, problems } = replaceImagesIn(
    manifests.map(({ object }) => object),
    images,
  );
  const replaced = manifests.map((manifest, index) => {
    const object = objects[index] ?? manifest.object;
    return object === manifest.object ? manifest : { ...manifest, object };
  });
  return { manifests: replaced, problems };
}

/** An object that does not change is returned as it is, and the others are copied. */
export function replaceImagesIn<T extends Json>(
  originals: T[],
  images: readonly string[],
): { objects: T[]; problems: Problem[] } {
  if (images.length === 0) return { objects: originals, problems: [] };
  const { replacements, errors } = parseReplacements(images);
  const found = new Map<string, string>();
  function replace(image: string): string {
    found.set(canonicalName(image), imageName(image));
    return replacements.get(canonicalName(image))?.ref ?? image;
  }
  const objects = originals.map((original) => mapImages(original, '', replace) as T);

  const names = listSome([...found.values()].sort(), MAX_LISTED);
  const remedy = names ? `Use one of: ${names}.` : 'The input has no containers, so remove the flag.';
  for (const [key, { name }] of replacements) {
    if (!found.has(key)) errors.push(`--image ${name} matches no container's image. ${remedy}`);
  }
  return { objects, problems: errors.map((message) => ({ message })) };
}

function parseReplacements(items: readonly string[]) {
  const replacements = new Map<string, { name: string; ref: string }>();
  const errors: string[] = [];
  for (const item of items) {
    const [, name = '', ref = ''] = /^([^=]*)=(.*)$/s.exec(item) ?? [];
    const error = itemError(name, ref, replacements.get(canonicalName(name))?.ref);
    if (error) errors.push(`--image "${item}" ${error}`);
    else replacements.set(canonicalName(name), { name, ref });
  }
  return { replacements, errors };
}

function itemError(name: string, ref: string, earlierRef = ref): string | undefined {
  if (!/^\S+$/.test(name)) return 'is not NAME=REF. Write it like "--image shop/web=shop/web:1.4.2".';
  if (imageName(name) !== name)
    return `has a tag or digest in its NAME, which matches whatever the tag. Write "${imageName(name)}=${ref}".`;
  if (/(^|[:@])$/.test(ref))
    return `has an empty ${ref ? 'tag or digest' : 'REF'}. Check for a shell variable that is not set.`;
  if (!isImageReference(ref))
    return 'has a REF that is not a valid image. Write it like "registry.example.com/shop/web:1.4.2", with the name in lower case.';
  return ref === earlierRef
    ? undefined
    : `conflicts with an earlier --image that sets it to ${earlierRef}. Remove one of them.`;
}

/** Containers are found by their keys at any depth, so that the pod templates of custom resources count too. */
function mapImages(value: Json, key: string, replace: (image: string) => string): Json {
  if (Array.isArray(value)) {
    const items = value.map((item) => mapImages(item, key, replace));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  if (!isJsonObject(value)) return value;
  let result = value;
  for (const [name, item] of Object.entries(value)) {
    if (!item) continue;
    const isImage = name === 'image' && typeof item === 'string' && CONTAINER_KEYS.has(key);
    const mapped = isImage ? replace(item) : mapImages(item, name, replace);
    if (mapped !== item) result = { ...result, [name]: mapped };
  }
  return result;
}
