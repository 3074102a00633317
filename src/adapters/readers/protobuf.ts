/** Reads protobuf messages by field number, without a schema. A message is read up to its first malformed field. */

const WIRE_TYPE = { varint: 0, fixed64: 1, lengthDelimited: 2, fixed32: 5 };

/** Returns each varint or length-delimited value of `fieldNumber`. */
function readFieldValues(bytes: Buffer, fieldNumber: number): (Buffer | number)[] {
  let offset = 0;
  const readVarint = (): number => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = bytes[offset++] ?? 0;
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  };
  const values: (Buffer | number)[] = [];
  while (offset < bytes.length) {
    const tag = readVarint();
    const wireType = tag % 8;
    const isSelected = Math.floor(tag / 8) === fieldNumber;
    if (wireType === WIRE_TYPE.varint) {
      const value = readVarint();
      if (isSelected) values.push(value);
    } else if (wireType === WIRE_TYPE.fixed64) offset += 8;
    else if (wireType === WIRE_TYPE.fixed32) offset += 4;
    else if (wireType === WIRE_TYPE.lengthDelimited) {
      const length = readVarint();
      if (isSelected) values.push(bytes.subarray(offset, offset + length));
      offset += length;
    } else break;
  }
  return values;
}

/** Returns every length-delimited value at `fieldPath`, a path of field numbers through nested messages. */
export function readProtoFields(message: Buffer, ...fieldPath: number[]): Buffer[] {
  return fieldPath.reduce(
    (parents, fieldNumber) => parents.flatMap((parent) => readFieldValues(parent, fieldNumber).filter(Buffer.isBuffer)),
    [message],
  );
}

export function readProtoStrings(message: Buffer, ...fieldPath: number[]): string[] {
  return readProtoFields(message, ...fieldPath).map(String);
}

/** Returns "" for a missing field, which is protobuf's default. */
export function readProtoString(message: Buffer, ...fieldPath: number[]): string {
  return readProtoStrings(message, ...fieldPath)[0] ?? "";
}

/** Returns 0 for a missing field, which is protobuf's default. The value is read as unsigned. */
export function readProtoInteger(message: Buffer, fieldNumber: number): number {
  return readFieldValues(message, fieldNumber).find((value) => typeof value === "number") ?? 0;
}
