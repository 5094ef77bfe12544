package io.tarry.bench.client;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.requests.ResponseHeader;

/** A blocking connection that sends and receives Kafka's message classes. */
public final class BenchConnection implements Closeable {
    private final SocketChannel channel;
    private ByteBuffer answer = ByteBuffer.allocate(Integer.BYTES);

    public BenchConnection(InetSocketAddress address) throws IOException {
        channel = SocketChannel.open(address).setOption(StandardSocketOptions.TCP_NODELAY, true);
    }

    /** The API version to use. For Produce and Fetch, it is the last one that identifies topics by name. */
    private static short versionOf(ApiKeys key) {
        return switch (key) {
            case PRODUCE, FETCH -> 12;
            default -> key.latestVersion(/* enableUnstableLastVersion= */ false);
        };
    }

    /** Encodes a request as it is sent, with its length prefix and header. */
    static ByteBuffer frame(ApiMessage request) {
        ApiKeys key = ApiKeys.forId(request.apiKey());
        var header = new RequestHeader(key, versionOf(key), "bench", 0);
        ByteBuffer body = RequestUtils.serialize(header.data(), header.headerVersion(), request, versionOf(key));
        return ByteBuffer.allocate(Integer.BYTES + body.remaining())
                .putInt(body.remaining())
                .put(body)
                .flip();
    }

    /** Sends a request and waits for the response. Any records in the response are valid until the next call. */
    public <T extends ApiMessage> T call(ApiMessage request, Class<T> answerType) throws IOException {
        channel.write(frame(request));
        int bytes = read(Integer.BYTES).getInt();
        ApiKeys key = ApiKeys.forId(request.apiKey());
        ByteBuffer body = read(bytes);
        ResponseHeader.parse(body, key.responseHeaderVersion(versionOf(key)));
        T response = answerType.cast(key.messageType.newResponse());
        response.read(new ByteBufferAccessor(body), versionOf(key));
        return response;
    }

    private ByteBuffer read(int bytes) throws IOException {
        if (answer.capacity() < bytes) {
            answer = ByteBuffer.allocateDirect(2 * bytes);
        }
        for (answer.clear().limit(bytes); answer.hasRemaining(); ) {
            if (channel.read(answer) < 0) {
                throw new EOFException("The broker closed the connection");
            }
        }
        return answer.flip();
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
