package io.tarry.protocol.codec;

import io.tarry.protocol.codec.BudgetedReader.Budget;
import io.tarry.protocol.codec.BudgetedReader.OverBudgetException;
import io.tarry.protocol.handler.ApiRegistry.Api;
import io.tarry.protocol.handler.ErrorResponses;
import io.tarry.protocol.net.BadInputException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.jspecify.annotations.Nullable;

/**
 * A request's header and body.
 *
 * @param fields how many fields were decoded, a measure of the heap they take
 */
public record DecodedRequest(
        ApiKeys key,
        short version,
        short responseVersion,
        int correlationId,
        String clientId,
        ApiMessage body,
        int fields) {

    // Every header begins:  0         2         4
    //                       | API key | version | correlation id |
    private static final int VERSION_AT = 2;
    private static final int CORRELATION_ID_AT = 4;

    /** Whether a decoded request of this API still references the bytes of its raw request. */
    public static boolean borrowsRawRequest(ApiKeys key) {
        return key == ApiKeys.PRODUCE;
    }

    /** The approximate heap that the request takes until it completes, including what its handler builds from it. */
    public long heapBytes() {
        return 3L * fields * BudgetedReader.BYTES_PER_FIELD / 2;
    }

    /** Decodes {@code rawRequest} from its start. As in Kafka, bytes after the body are ignored. */
    public static DecodedRequest decode(Api api, ByteBuffer rawRequest, Budget budget) throws BadInputException {
        ApiKeys key = api.key();
        short version = rawRequest.getShort(VERSION_AT);
        if (!api.supports(version)) {
            if (key == ApiKeys.API_VERSIONS) {
                // The client is probing for versions. Its request cannot be read, but every client can read a v0
                // response.
                int correlationId = rawRequest.getInt(CORRELATION_ID_AT);
                return new DecodedRequest(key, version, (short) 0, correlationId, "", new ApiVersionsRequestData(), 0);
            }
            throw new BadInputException(
                    "it sent %s v%d, and Tarry serves v%d to v%d. Upgrade the client, or let it negotiate versions.",
                    key.name, version, api.oldestVersion(), api.latestVersion());
        }
        try {
            return key == ApiKeys.PRODUCE
                    ? read(key, version, rawRequest, budget)
                    : readSmallFirst(key, version, rawRequest, budget);
        } catch (OverBudgetException e) {
            throw e;
        } catch (RuntimeException e) {
            throw new BadInputException("its %s v%d request is malformed (%s).", key.name, version, e);
        }
    }

    /** Most requests are too small to need a {@link CollisionCheck}, and trying is the cheapest way to find that out. */
    private static DecodedRequest readSmallFirst(ApiKeys key, short version, ByteBuffer rawRequest, Budget budget) {
        try {
            return read(key, version, rawRequest, Budget.SMALL);
        } catch (OverBudgetException notSmall) {
            return read(key, version, rawRequest, budget);
        }
    }

    private static DecodedRequest read(ApiKeys key, short version, ByteBuffer rawRequest, Budget budget) {
        var reader = new BudgetedReader(rawRequest.rewind(), budget, borrowsRawRequest(key));
        var header = new RequestHeaderData(reader, key.requestHeaderVersion(version));
        boolean hasFewKeys = key == ApiKeys.PRODUCE
                ? CollisionCheck.hasFewTopics(version, rawRequest.slice())
                : budget.equals(Budget.SMALL);
        if (!hasFewKeys) {
            CollisionCheck.check(key, version, rawRequest.slice(), budget);
        }
        ApiMessage body = key.messageType.newRequest();
        body.read(reader, version);
        String clientId = Objects.requireNonNullElse(header.clientId(), "");
        return new DecodedRequest(key, version, version, header.correlationId(), clientId, body, reader.fields());
    }

    /** Kafka's standard error response to this request, or null if it has none, as with {@code acks=0}. */
    public @Nullable ApiMessage errorResponse(Throwable cause) {
        return ErrorResponses.of(body, version, cause);
    }
}
