/** Writes a minimal ONNX model whose output for each token is one row of a table. Field numbers are onnx.proto's. */
const FLOAT = 1;
const INT64 = 7;

function encodeVarint(value: number): Buffer {
  return value < 128 ? Buffer.of(value) : Buffer.concat([Buffer.of((value & 127) | 128), encodeVarint(value >>> 7)]);
}

type Field = [fieldNumber: number, value: number | string | Uint8Array];

function encodeMessage(...fields: Field[]): Buffer {
  const parts = fields.flatMap(([fieldNumber, value]) => {
    if (typeof value === "number") return [encodeVarint(fieldNumber << 3), encodeVarint(value)];
    const bytes = Buffer.from(value);
    return [encodeVarint((fieldNumber << 3) | 2), encodeVarint(bytes.length), bytes];
  });
  return Buffer.concat(parts);
}

function encodeValueInfo(name: string, elementType: number, dimensionNames: string[]): Buffer {
  const shape = encodeMessage(...dimensionNames.map((dimension): Field => [1, encodeMessage([2, dimension])]));
  return encodeMessage([1, name], [2, encodeMessage([1, encodeMessage([1, elementType], [2, shape])])]);
}

export function encodeLookupModel(rows: number[][], inputName = "input_ids"): Buffer {
  const data = new Uint8Array(Float32Array.from(rows.flat()).buffer);
  const graph = encodeMessage(
    [1, encodeMessage([1, "table"], [1, inputName], [2, "last_hidden_state"], [4, "Gather"])],
    [2, "lookup"],
    [5, encodeMessage([1, rows.length], [1, rows[0].length], [2, FLOAT], [8, "table"], [9, data])],
    [11, encodeValueInfo(inputName, INT64, ["batch", "tokens"])],
    [12, encodeValueInfo("last_hidden_state", FLOAT, ["batch", "tokens", "dimensions"])],
  );
  return encodeMessage([1, 8], [7, graph], [8, encodeMessage([2, 13])]);
}
