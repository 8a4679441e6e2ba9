// Edit the text of the Rows field, such as "2..6,8..", one row at a time.

function parseRanges(text) {
  const parts = ["", "all"].includes(text.trim()) ? [".."] : text.split(",");
  return parts.map((part) => {
    const [first, last = first] = part.split("..").map((bound) => bound.trim());
    return [Number(first) || 0, Number(last) || Infinity];
  });
}

function mergeRanges(ranges) {
  const mergedRanges = [];
  for (const [first, last] of ranges.toSorted(([left], [right]) => left - right)) {
    const previous = mergedRanges.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else mergedRanges.push([first, last]);
  }
  return mergedRanges;
}

/** Return `text` with the row `number` included or excluded. The table spans `firstNumber` to `lastNumber`. */
export function setRowIncluded(text, number, isIncluded, [firstNumber, lastNumber]) {
  const ranges = isIncluded
    ? [...parseRanges(text), [number, number]]
    : parseRanges(text).flatMap(([first, last]) => [
        [first, Math.min(last, number - 1)],
        [Math.max(first, number + 1), last],
      ]);
  const clampedRanges = ranges.map(([first, last]) => [Math.max(first, firstNumber), last]);
  const mergedRanges = mergeRanges(clampedRanges.filter(([first, last]) => first <= Math.min(last, lastNumber)));
  // An empty text would select every row.
  if (!mergedRanges.length) return text;
  const formatRange = ([first, last]) =>
    last === Infinity ? `${first}..` : first === last ? String(first) : `${first}..${last}`;
  const isComplete = String(mergedRanges) === String([firstNumber, Infinity]);
  return isComplete ? "" : mergedRanges.map(formatRange).join(",");
}
