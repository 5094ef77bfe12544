package io.tarry.it.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.RequestUtils;

/**
 * One connection that sends any request at any version, or any bytes, and never retries. It checks that answers come
 * in the order of their requests and that each is exactly as long as its version says.
 */
public final class Wire implements AutoCloseable {
    private final Socket socket;
    private final DataInputStream in;
    private final Queue<RequestHeaderData> unanswered = new ArrayDeque<>();
    private int nextCorrelationId;

    public Wire(RunningBroker broker) {
        try {
            socket = new Socket();
            socket.connect(broker.socketAddress(), TestTimeout.LIMIT_MS);
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(TestTimeout.LIMIT_MS);
            in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The bytes of a request, from its length on. */
    public static byte[] frame(ApiMessage request, int version) {
        return frame(header(request, version, 0), request);
    }

    /** Sends a request and leaves its answer, if it has one, for {@link #receive}. */
    public void send(ApiMessage request, int version) {
        RequestHeaderData header = header(request, version, nextCorrelationId++);
        sendBytes(frame(header, request));
        if (!(request instanceof ProduceRequestData produce && produce.acks() == 0)) {
            unanswered.add(header);
        }
    }

    public void send(ApiMessage request) {
        send(request, ApiKeys.forId(request.apiKey()).latestVersion(false));
    }

    public void sendBytes(byte[] bytes) {
        try {
            socket.getOutputStream().write(bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The answer to the oldest unanswered request. */
    public <T extends ApiMessage> T receive(Class<T> type) {
        RequestHeaderData request = unanswered.remove();
        ApiKeys api = ApiKeys.forId(request.requestApiKey());
        short version = request.requestApiVersion();
        var frame = new ByteBufferAccessor(receiveFrame());
        var header = new ResponseHeaderData(frame, api.responseHeaderVersion(version));
        assertThat(header.correlationId()).as("correlation id").isEqualTo(request.correlationId());
        ApiMessage answer = api.messageType.newResponse();
        answer.read(frame, version);
        assertThat(frame.remaining())
                .as("bytes left over in a %s v%d answer", api.name, version)
                .isZero();
        return type.cast(answer);
    }

    /** The next answer's bytes, after its length. */
    public ByteBuffer receiveFrame() {
        try {
            byte[] frame = new byte[in.readInt()];
            in.readFully(frame);
            return ByteBuffer.wrap(frame);
        } catch (EOFException | SocketException e) {
            throw new HungUpException(e);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public <T extends ApiMessage> T call(ApiMessage request, int version, Class<T> answerType) {
        send(request, version);
        return receive(answerType);
    }

    /** Uses the latest version. */
    public <T extends ApiMessage> T call(ApiMessage request, Class<T> answerType) {
        send(request);
        return receive(answerType);
    }

    public PartitionProduceResponse produce(TestTopic topic, int partition, WireBatch batch) {
        return call(Requests.produce(topic, partition, batch), ProduceResponseData.class)
                .responses()
                .iterator()
                .next()
                .partitionResponses()
                .get(0);
    }

    /** Produces to partition 0, expects success and returns the base offset. */
    public long append(TestTopic topic, WireBatch batch) {
        PartitionProduceResponse answer = produce(topic, 0, batch);
        assertThat(Errors.forCode(answer.errorCode())).as("%s", answer).isEqualTo(Errors.NONE);
        return answer.baseOffset();
    }

    /** Logs in, or logs in again, by SASL's PLAIN. */
    public SaslAuthenticateResponseData logIn(String user, String password) {
        call(new SaslHandshakeRequestData().setMechanism("PLAIN"), SaslHandshakeResponseData.class);
        return call(
                new SaslAuthenticateRequestData().setAuthBytes(("\0" + user + "\0" + password).getBytes(UTF_8)),
                SaslAuthenticateResponseData.class);
    }

    public FetchResponseData fetch(FetchRequestData request) {
        return call(request, FetchResponseData.class);
    }

    /**
     * Returns a new producer id. A broker may answer that it has no ids yet, so this is the one call here that retries.
     */
    public long newProducerId() {
        var request = new InitProducerIdRequestData().setTransactionalId(null);
        return TestTimeout.await("a producer id")
                .until(() -> call(request, InitProducerIdResponseData.class).producerId(), id -> id >= 0);
    }

    /** Waits until the broker sends something or closes the connection, and returns whether it closed it. */
    public boolean isHungUpOn() {
        try {
            return in.read() < 0;
        } catch (SocketException e) {
            return true; // A close with unread input arrives as a reset.
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static RequestHeaderData header(ApiMessage request, int version, int correlationId) {
        return new RequestHeaderData()
                .setRequestApiKey(request.apiKey())
                .setRequestApiVersion((short) version)
                .setCorrelationId(correlationId)
                .setClientId("wire");
    }

    private static byte[] frame(RequestHeaderData header, ApiMessage request) {
        short version = header.requestApiVersion();
        short headerVersion = ApiKeys.forId(request.apiKey()).requestHeaderVersion(version);
        ByteBuffer message = RequestUtils.serialize(header, headerVersion, request, version);
        return ByteBuffer.allocate(Integer.BYTES + message.remaining())
                .putInt(message.remaining())
                .put(message)
                .array();
    }

    public static final class HungUpException extends UncheckedIOException {
        HungUpException(IOException cause) {
            super("The broker closed the connection instead of answering", cause);
        }
    }
}
