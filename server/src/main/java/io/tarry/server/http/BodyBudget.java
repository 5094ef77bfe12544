package io.tarry.server.http;

import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.DecoderResult;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.tarry.server.http.route.HttpError;
import io.tarry.store.memory.ByteBudget;
import io.tarry.store.memory.HeapLimits;

/**
 * Counts the large request and response bodies of all connections against one budget, from a request's head until its
 * response has been sent. A request whose body or response does not fit gets status 503. Small bodies are not counted,
 * so health probes and the console always get through.
 */
final class BodyBudget extends ChannelDuplexHandler {
    private static final int FREE_BYTES = 64 * 1024;

    private final ByteBudget budget;
    private final int maxBodyBytes;
    private long requestBytes;

    BodyBudget(ByteBudget budget, int maxBodyBytes) {
        this.budget = budget;
        this.maxBodyBytes = maxBodyBytes;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof HttpRequest head && head.decoderResult().isSuccess()) {
            long bytes = HttpUtil.isTransferEncodingChunked(head) ? maxBodyBytes : HttpUtil.getContentLength(head, 0L);
            if (bytes > maxBodyBytes) {
                head.setDecoderResult(DecoderResult.failure(tooLarge()));
            } else if (take(bytes)) {
                requestBytes += counted(bytes);
            } else {
                head.setDecoderResult(DecoderResult.failure(busy()));
            }
        }
        context.fireChannelRead(message);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The caller's promise reports the result of the write.
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        if (!(message instanceof FullHttpResponse response) || response.status().equals(HttpResponseStatus.CONTINUE)) {
            context.write(message, promise);
            return;
        }
        releaseRequest();
        int bytes = response.content().readableBytes();
        if (take(bytes)) {
            context.write(response, promise).addListener(sent -> budget.giveBack(counted(bytes)));
        } else {
            response.release();
            context.write(Router.refusal(busy()).toResponse(), promise);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        releaseRequest();
        context.fireChannelInactive();
    }

    private void releaseRequest() {
        budget.giveBack(requestBytes);
        requestBytes = 0;
    }

    private boolean take(long bytes) {
        return counted(bytes) == 0 || budget.tryTake(counted(bytes));
    }

    /**
     * The bytes to charge for a body. One that is larger than the whole budget is charged exactly the budget, or it
     * could never be served.
     */
    private long counted(long bytes) {
        return bytes <= FREE_BYTES ? 0 : Math.min(bytes, budget.limitBytes());
    }

    private HttpError tooLarge() {
        return new HttpError(
                HttpResponseStatus.REQUEST_ENTITY_TOO_LARGE,
                "The body may take %d bytes. Send less at once%s."
                        .formatted(
                                maxBodyBytes,
                                maxBodyBytes < HttpApi.MAX_BODY_BYTES ? ", or " + HeapLimits.RAISE_HEAP : ""));
    }

    private static HttpError busy() {
        return new HttpError(
                HttpResponseStatus.SERVICE_UNAVAILABLE,
                "Too many large requests or answers are on their way. Try again.");
    }
}
