package io.tarry.server.settings;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;

/** Decodes a text file in whichever encoding an editor saved it, and removes invisible characters. */
final class TextDecoder {
    /** Byte-order marks, zero-width spaces and the end-of-file mark of DOS. */
    private static final String INVISIBLE = "[\\uFEFF\\u200B\\x1A]";

    private static final String NO_BREAK_SPACES = "[\\u00A0\\u2007\\u202F]";

    private TextDecoder() {}

    static String decode(byte[] bytes) {
        return new String(bytes, charsetOf(bytes)).replaceAll(INVISIBLE, "").replaceAll(NO_BREAK_SPACES, " ");
    }

    private static Charset charsetOf(byte[] bytes) {
        // UTF-16 without a byte-order mark is recognised by the zero byte in its first character, which is ASCII.
        if (bytes.length >= 2) {
            if (bytes[0] == 0 || (bytes[0] == (byte) 0xFE && bytes[1] == (byte) 0xFF)) {
                return UTF_16BE;
            }
            if (bytes[1] == 0 || (bytes[0] == (byte) 0xFF && bytes[1] == (byte) 0xFE)) {
                return UTF_16LE;
            }
        }
        try {
            UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes));
            return UTF_8;
        } catch (CharacterCodingException notUtf8) {
            return Charset.forName("windows-1252");
        }
    }
}
