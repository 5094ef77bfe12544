package io.tarry.embedded.spring;

import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.DefaultSingletonBeanRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;
import org.springframework.test.context.TestContextAnnotationUtils;

/** Adds a broker to the context of each test class that has {@link EmbeddedTarry}. Spring finds this class in {@code spring.factories}. */
final class EmbeddedTarryCustomizerFactory implements ContextCustomizerFactory {
    static final String BROKER_BEAN = "embeddedTarry";

    @Override
    public @Nullable ContextCustomizer createContextCustomizer(
            Class<?> testClass, List<ContextConfigurationAttributes> attributes) {
        EmbeddedTarry annotation = TestContextAnnotationUtils.findMergedAnnotation(testClass, EmbeddedTarry.class);
        if (annotation == null) {
            return null;
        }
        var settings = new HashMap<String, String>();
        for (String setting : annotation.settings()) {
            String[] parts = setting.split("=", 2);
            if (parts.length != 2) {
                throw new IllegalArgumentException(
                        "The setting '%s' of @EmbeddedTarry on %s has no value. Write it as name=value."
                                .formatted(setting, testClass.getName()));
            }
            settings.put(parts[0].strip(), parts[1].strip());
        }
        return new BrokerStarter(settings);
    }

    /** Spring shares a context among the test classes whose customizers are equal, and so among those with the same settings. */
    private record BrokerStarter(Map<String, String> settings) implements ContextCustomizer {
        @Override
        public void customizeContext(ConfigurableApplicationContext context, MergedContextConfiguration configuration) {
            var broker = io.tarry.embedded.EmbeddedTarry.start(settings);
            context.getBeanFactory().registerSingleton(BROKER_BEAN, broker);
            // Spring destroys beans in the reverse order of this registration, so the broker outlasts its clients.
            ((DefaultSingletonBeanRegistry) context.getBeanFactory())
                    .registerDisposableBean(BROKER_BEAN, broker::close);

            var clock = new RootBeanDefinition(Clock.class, broker::clock);
            clock.setPrimary(true);
            ((BeanDefinitionRegistry) context.getBeanFactory()).registerBeanDefinition("embeddedTarryClock", clock);

            var properties = new HashMap<String, Object>();
            // An address for one kind of client would take precedence over the common one, and lead the test to a real
            // cluster.
            for (String client : List.of("", "producer.", "consumer.", "streams.")) {
                properties.put("spring.kafka." + client + "bootstrap-servers", broker.bootstrapServers());
            }
            properties.put("spring.kafka.consumer.auto-offset-reset", "earliest");
            properties.put("tarry.inbox", ""); // No relay is running, and the application now talks to Tarry itself.
            context.getEnvironment().getPropertySources().addFirst(new MapPropertySource(BROKER_BEAN, properties));
        }
    }
}
