package io.tarry.protocol.net;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Set;

/** Recognises the protocols that people point at a Kafka port by mistake, from a connection's first four bytes. */
final class ForeignProtocols {
    /** A handshake record, then the major version that all of TLS shares. */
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
