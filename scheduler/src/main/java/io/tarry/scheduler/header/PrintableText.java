package io.tarry.scheduler.header;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** Shows a client's bytes in a message: short, on one line, and with nothing that a terminal would act on. */
final class PrintableText {
    private static final int MAX_BYTES = 64;

    private PrintableText() {}

    static String of(ByteBuffer buffer, int at, int bytes) {
        var text = new StringBuilder();
        UTF_8.decode(buffer.slice(at, Math.min(bytes, MAX_BYTES))).chars().forEach(c -> {
            switch (Character.getType(c)) {
                case Character.CONTROL, Character.FORMAT, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR ->
                    text.append("\\u%04x".formatted(c));
                default -> text.append((char) c);
            }
        });
        return bytes > MAX_BYTES ? text + "..." : text.toString();
    }
}
