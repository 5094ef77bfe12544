package io.tarry.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.requests.RequestUtils;

/** A blocking client that sends exactly the bytes a test asks for. */
final class WireClient implements AutoCloseable {
    private static final int TIMEOUT_MS = 20_000;
    private static final int RECEIVE_BUFFER_BYTES = 64 * 1024;

    private final Socket socket = new Socket();
    private final DataInputStream in;

    WireClient(String host, int port) throws IOException {
        socket.setReceiveBufferSize(RECEIVE_BUFFER_BYTES);
        socket.setSoTimeout(TIMEOUT_MS);
        socket.setTcpNoDelay(true);
        socket.connect(new InetSocketAddress(host, port), TIMEOUT_MS);
        in = new DataInputStream(socket.getInputStream());
    }

    static byte[] requestBytes(int correlationId, ApiMessage body) {
        return requestBytes(correlationId, body, ApiKeys.forId(body.apiKey()).latestVersion(false), "test-client");
    }

    static byte[] requestBytes(int correlationId, ApiMessage body, int version, String clientId) {
        var header = new RequestHeaderData()
                .setRequestApiKey(body.apiKey())
                .setRequestApiVersion((short) version)
                .setCorrelationId(correlationId)
                .setClientId(clientId);
        short headerVersion = ApiKeys.forId(body.apiKey()).requestHeaderVersion((short) version);
        ByteBuffer bytes = RequestUtils.serialize(header, headerVersion, body, (short) version);
        return ByteBuffer.allocate(Integer.BYTES + bytes.remaining())
                .putInt(bytes.remaining())
                .put(bytes)
                .array();
    }

    /** Sends all the byte arrays in one write. */
    void send(byte[]... requests) throws IOException {
        var all = new ByteArrayOutputStream();
        for (byte[] requestBytes : requests) {
            all.writeBytes(requestBytes);
        }
        all.writeTo(socket.getOutputStream());
    }

    <R extends ApiMessage> R receive(int correlationId, R empty) throws IOException {
        return receive(correlationId, empty, ApiKeys.forId(empty.apiKey()).latestVersion(false));
    }

    /** Reads the next response into {@code empty}, and checks that it has this correlation id and no trailing bytes. */
    <R extends ApiMessage> R receive(int correlationId, R empty, int version) throws IOException {
        var reader = new ByteBufferAccessor(ByteBuffer.wrap(in.readNBytes(in.readInt())));
        short headerVersion = ApiKeys.forId(empty.apiKey()).responseHeaderVersion((short) version);
        assertThat(new ResponseHeaderData(reader, headerVersion).correlationId())
                .isEqualTo(correlationId);
        empty.read(reader, (short) version);
        assertThat(reader.remaining()).isZero();
        return empty;
    }

    void assertClosedByServer() throws IOException {
        try {
            assertThat(in.read()).as("the next byte").isEqualTo(-1);
        } catch (SocketException e) {
            assertThat(e).hasMessageContaining("reset");
        }
    }

    int localPort() {
        return socket.getLocalPort();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
