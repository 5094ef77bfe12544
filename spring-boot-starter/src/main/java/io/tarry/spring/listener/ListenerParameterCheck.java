package io.tarry.spring.listener;

import io.tarry.spring.Attempt;
import io.tarry.spring.DelayId;
import io.tarry.spring.DueTime;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.KafkaListeners;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Stops the application at its start if a listener has a parameter that would get a wrong value, or fail on every record. */
public final class ListenerParameterCheck implements BeanPostProcessor {
    private static final Map<Class<? extends Annotation>, Class<?>> TYPES =
            Map.of(DueTime.class, Instant.class, DelayId.class, String.class, Attempt.class, Integer.class);

    private static final Set<String> NUMBERS_AS_TEXT = Set.of("x-delayed-until", "x-delayed-timestamp");

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        Class<?> type = AopUtils.getTargetClass(bean);
        if (AnnotationUtils.isCandidateClass(type, KafkaListener.class)) {
            ReflectionUtils.doWithMethods(type, ListenerParameterCheck::check, ListenerParameterCheck::isListener);
        }
        return bean;
    }

    private static boolean isListener(Method method) {
        return method.getAnnotations().length > 0
                && (AnnotatedElementUtils.hasAnnotation(method, KafkaListener.class)
                        || AnnotatedElementUtils.hasAnnotation(method, KafkaListeners.class)
                        || AnnotatedElementUtils.hasAnnotation(method, KafkaHandler.class));
    }

    private static void check(Method listener) {
        for (Parameter parameter : listener.getParameters()) {
            Class<?> type = ClassUtils.resolvePrimitiveIfNecessary(parameter.getType());
            TYPES.forEach((annotation, wanted) -> {
                if (parameter.isAnnotationPresent(annotation) && type != wanted) {
                    throw new IllegalStateException("In %s, the parameter with @%s must have the type %s."
                            .formatted(
                                    ClassUtils.getQualifiedMethodName(listener),
                                    annotation.getSimpleName(),
                                    wanted.getSimpleName()));
                }
            });
            Header header = AnnotatedElementUtils.findMergedAnnotation(parameter, Header.class);
            if (header != null && NUMBERS_AS_TEXT.contains(header.name()) && Number.class.isAssignableFrom(type)) {
                throw new IllegalStateException(
                        "In %s, @Header(\"%s\") would get a wrong number, because the header is text and Spring reads it as binary. Use @DueTime Instant, or take the header as a String."
                                .formatted(ClassUtils.getQualifiedMethodName(listener), header.name()));
            }
        }
    }
}
