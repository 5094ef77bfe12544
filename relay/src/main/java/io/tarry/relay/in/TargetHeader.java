package io.tarry.relay.in;

import io.tarry.store.codec.Encoder;
import io.tarry.store.record.RecordCursor;
import java.util.regex.Pattern;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.utils.Utils;

/** The header {@code x-deliver-to}, which names the target of a record in the inbox. Its name matches in any letter case, as those of delay headers do. */
final class TargetHeader {

    private static final String NAME = "x-deliver-to";

    /** More than the longest topic name with quotes and spaces around it. */
    private static final int MAX_VALUE_BYTES = 512;

    private static final Pattern QUOTED = Pattern.compile("\"(.*)\"");

    private TargetHeader() {}

    /**
     * Returns the target, without any spaces or quotes around it.
     *
     * @throws InvalidRecordException unless the record names exactly one
     */
    static String targetOf(RecordCursor record) {
        String target = null;
        for (record.rewindHeaders(); record.nextHeader(); ) {
            if (isOn(record)) {
                String value = valueOf(record);
                if (target != null && !target.equals(value)) {
                    throw new InvalidRecordException("The record has several " + NAME
                            + " headers that differ. Send one record for each target.");
                }
                target = value;
            }
        }
        if (target == null || target.isEmpty()) {
            throw new InvalidRecordException(
                    "The record names no target. Put the name of a topic in the header " + NAME + ".");
        }
        return target;
    }

    /** Writes the record's content without this header. */
    static void writeWithout(RecordCursor record, Encoder out) {
        int others = 0;
        for (record.rewindHeaders(); record.nextHeader(); ) {
            others += isOn(record) ? 0 : 1;
        }
        out.putRaw(record.buffer(), record.contentAt(), record.valueEnd() - record.contentAt())
                .putVarlong(others);
        for (record.rewindHeaders(); record.nextHeader(); ) {
            if (!isOn(record)) {
                out.putRaw(record.buffer(), record.headerAt(), record.headerEnd() - record.headerAt());
            }
        }
    }

    private static boolean isOn(RecordCursor header) {
        return header.headerNameBytes() == NAME.length()
                && Utils.utf8(header.buffer(), header.headerNameAt(), NAME.length())
                        .equalsIgnoreCase(NAME);
    }

    private static String valueOf(RecordCursor header) {
        int bytes = Math.min(Math.max(header.headerValueBytes(), 0), MAX_VALUE_BYTES);
        String text = Utils.utf8(header.buffer(), header.headerValueAt(), bytes).strip();
        return text.startsWith("\"") ? QUOTED.matcher(text).replaceFirst("$1") : text;
    }
}
