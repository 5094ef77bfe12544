package io.tarry.spring.boot;

import io.tarry.spring.TarryTemplate;
import io.tarry.spring.listener.DelayArgumentResolver;
import io.tarry.spring.listener.ListenerParameterCheck;
import io.tarry.spring.retry.RetryProperties;
import io.tarry.spring.retry.RetryRoutes;
import io.tarry.spring.retry.RetryingListenerRegistry;
import java.util.stream.Stream;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.kafka.annotation.KafkaListenerConfigurer;
import org.springframework.kafka.config.KafkaListenerConfigUtils;
import org.springframework.kafka.core.KafkaOperations;
import org.springframework.messaging.handler.invocation.HandlerMethodArgumentResolver;

/** Declares the starter's beans. It names none of Spring Boot's own classes for Kafka, because those have other packages in versions 3 and 4. */
@AutoConfiguration
@EnableConfigurationProperties({TarryProperties.class, RetryProperties.class})
public final class TarryAutoConfiguration {
    /** This bean is lazy, so that an application with several templates can still use the rest of the starter. */
    @Bean
    @Lazy
    @ConditionalOnMissingBean
    @SuppressWarnings(
            "unchecked") // Spring Boot declares its template with wildcards too. The serializers decide what can be
    // sent.
    TarryTemplate tarryTemplate(
            ObjectProvider<KafkaOperations<?, ?>> templates, TarryProperties properties, RetryRoutes retries) {
        KafkaOperations<?, ?> kafka = templates.getIfUnique();
        if (kafka == null) {
            throw new IllegalStateException(
                    templates.stream().findAny().isEmpty()
                            ? "TarryTemplate needs a KafkaTemplate bean. On Spring Boot 4, add the dependency spring-boot-starter-kafka."
                            : "The application has several KafkaTemplate beans. Mark the one that TarryTemplate should use as @Primary.");
        }
        return new KafkaTarryTemplate((KafkaOperations<String, Object>) kafka, properties.relayInbox(), retries);
    }

    @Bean
    KafkaListenerConfigurer tarryListenerParameters() {
        return registrar -> registrar.setCustomMethodArgumentResolvers(Stream.concat(
                        registrar.getCustomMethodArgumentResolvers().stream(), Stream.of(new DelayArgumentResolver()))
                .toArray(HandlerMethodArgumentResolver[]::new));
    }

    @Bean
    static ListenerParameterCheck tarryListenerParameterCheck() {
        return new ListenerParameterCheck();
    }

    @Bean
    RetryRoutes tarryRetryRoutes(RetryProperties retry, TarryProperties properties) {
        return new RetryRoutes(retry, properties.relayInbox());
    }

    /** Spring declares its registry of listeners by a fixed class, and has no other hook that runs before a listener's topics are final. */
    @Bean
    static BeanFactoryPostProcessor tarryListenerRegistry(Environment environment) {
        return beans -> {
            // A condition on the property would compare its text, and so misread "off" or "yes".
            if (!Binder.get(environment)
                    .bind("tarry.retry.enabled", Boolean.class)
                    .orElse(false)) {
                return;
            }
            String registry = KafkaListenerConfigUtils.KAFKA_LISTENER_ENDPOINT_REGISTRY_BEAN_NAME;
            if (!beans.containsBeanDefinition(registry)) {
                throw new IllegalStateException(
                        "tarry.retry.enabled is set, but Kafka listeners are not enabled. On Spring Boot 4, add the dependency spring-boot-starter-kafka.");
            }
            beans.getBeanDefinition(registry).setBeanClassName(RetryingListenerRegistry.class.getName());
        };
    }
}
