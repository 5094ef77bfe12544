package io.tarry.protocol.net;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Set;

/**
 * Detects TLS and HTTP clients that have connected to a plaintext Kafka port by mistake, from the connection's first
 * four bytes.
 */
final class ForeignProtocols {
    /** The record type of a TLS handshake, followed by the major version that all TLS versions share. */
    private static final int TLS_PREFIX = 0x1603;

    private static final Set<String> HTTP_PREFIXES =
            Set.of("GET ", "HEAD", "POST", "PUT ", "PATC", "DELE", "OPTI", "CONN", "TRAC", "PRI ");

    private ForeignProtocols() {}

    static void refuse(int firstBytes) throws BadInputException {
        if (firstBytes >>> Short.SIZE == TLS_PREFIX) {
            throw new BadInputException("it began a TLS handshake, but this listener is plaintext."
                    + " Set security.protocol=PLAINTEXT in the client, or SASL_PLAINTEXT.");
        }
        byte[] bytes = ByteBuffer.allocate(Integer.BYTES).putInt(firstBytes).array();
        if (HTTP_PREFIXES.contains(new String(bytes, StandardCharsets.US_ASCII))) {
            throw new BadInputException(
                    "it sent an HTTP request, but this port speaks Kafka's protocol. Connect with a Kafka client.");
        }
    }
}
