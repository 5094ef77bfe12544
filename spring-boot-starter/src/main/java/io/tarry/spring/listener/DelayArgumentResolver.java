package io.tarry.spring.listener;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.spring.Attempt;
import io.tarry.spring.DelayId;
import io.tarry.spring.DueTime;
import io.tarry.spring.retry.RetryHeaders;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.messaging.Message;
import org.springframework.messaging.converter.MessageConversionException;
import org.springframework.messaging.handler.invocation.HandlerMethodArgumentResolver;

/** Supplies the parameters that have {@link DueTime}, {@link DelayId} or {@link Attempt}. */
public final class DelayArgumentResolver implements HandlerMethodArgumentResolver {
    @Override
    public boolean supportsParameter(MethodParameter parameter) {
        return parameter.hasParameterAnnotation(DueTime.class)
                || parameter.hasParameterAnnotation(DelayId.class)
                || parameter.hasParameterAnnotation(Attempt.class);
    }

    @Override
    public @Nullable Object resolveArgument(MethodParameter parameter, Message<?> message) {
        if (message.getHeaders().get(KafkaHeaders.RECEIVED_TOPIC) instanceof Iterable) {
            throw new IllegalStateException(
                    "A batch has no single due time, id or attempt. Have the listener take a List of ConsumerRecord, and read each with DelayedRecords.");
        }
        if (parameter.hasParameterAnnotation(DelayId.class)) {
            return text(message, "x-delayed-id");
        }
        if (parameter.hasParameterAnnotation(Attempt.class)) {
            return RetryHeaders.attempt(
                    String.valueOf(text(message, KafkaHeaders.RECEIVED_TOPIC)), text(message, RetryHeaders.ATTEMPT));
        }
        String due = text(message, "x-delayed-until");
        try {
            return due == null ? null : Instant.ofEpochMilli(Long.parseLong(due));
        } catch (NumberFormatException e) {
            throw new MessageConversionException(
                    "The header x-delayed-until is not epoch milliseconds as text, so Tarry did not write it.", e);
        }
    }

    /** A header is bytes, unless the application has told Spring's header mapper to decode it. */
    private static @Nullable String text(Message<?> message, String header) {
        Object value = message.getHeaders().get(header);
        return value instanceof byte[] bytes ? new String(bytes, UTF_8) : value == null ? null : value.toString();
    }
}
