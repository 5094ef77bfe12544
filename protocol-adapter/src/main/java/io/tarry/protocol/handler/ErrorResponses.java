package io.tarry.protocol.handler;

import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.requests.AbstractRequest;
import org.apache.kafka.common.requests.AbstractResponse;
import org.apache.kafka.common.requests.ProduceRequest;
import org.jspecify.annotations.Nullable;

/** Builds Kafka's standard error response for a request that has failed as a whole. */
public final class ErrorResponses {
    private ErrorResponses() {}

    /** Returns null if the request has no error response, as with a Produce with {@code acks=0}. */
    public static @Nullable ApiMessage of(ApiMessage body, short version, Throwable cause) {
        // Kafka's only generic way to get an AbstractRequest is to parse it from bytes. A Produce is too large to
        // serialize again, so it is wrapped directly.
        AbstractRequest request = body instanceof ProduceRequestData produce
                ? new ProduceRequest(produce, version)
                : AbstractRequest.parseRequest(
                                ApiKeys.forId(body.apiKey()), version, MessageUtil.toByteBufferAccessor(body, version))
                        .request;
        AbstractResponse response = request.getErrorResponse(cause);
        return response == null ? null : response.data();
    }
}
