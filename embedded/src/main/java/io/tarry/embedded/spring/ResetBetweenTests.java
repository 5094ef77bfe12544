package io.tarry.embedded.spring;

import io.tarry.embedded.EmbeddedTarryBroker;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.springframework.context.ApplicationContext;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.test.context.TestContext;
import org.springframework.test.context.TestContextAnnotationUtils;
import org.springframework.test.context.TestExecutionListener;
import org.springframework.util.ClassUtils;

/** Does what {@link EmbeddedTarry#reset} promises. Spring finds this class in {@code spring.factories}. */
final class ResetBetweenTests implements TestExecutionListener {
    private static final String CLEAN_CONTEXT = ResetBetweenTests.class.getName();

    @Override
    public void beforeTestMethod(TestContext test) throws InterruptedException {
        if (test.hasApplicationContext() && test.removeAttribute(CLEAN_CONTEXT) != test.getApplicationContext()) {
            reset(test);
        }
    }

    /** Resets the broker for the next test now. Spring is about to reset the mocks, and no listener may still be working on an old record then. */
    @Override
    public void afterTestMethod(TestContext test) throws InterruptedException {
        if (test.hasApplicationContext()) {
            reset(test);
            test.setAttribute(CLEAN_CONTEXT, test.getApplicationContext());
        }
    }

    private static void reset(TestContext test) throws InterruptedException {
        EmbeddedTarry annotation =
                TestContextAnnotationUtils.findMergedAnnotation(test.getTestClass(), EmbeddedTarry.class);
        if (annotation == null || !annotation.reset()) {
            return;
        }
        ApplicationContext context = test.getApplicationContext();
        var broker = context.getBean(EmbeddedTarryCustomizerFactory.BROKER_BEAN, EmbeddedTarryBroker.class);
        if (ClassUtils.isPresent(
                "org.springframework.kafka.config.KafkaListenerEndpointRegistry", context.getClassLoader())) {
            KafkaListeners.whileStopped(context, broker::reset);
        } else {
            broker.reset();
        }
    }

    /** A class of its own, so that it is loaded only if the application has Spring for Apache Kafka. */
    private static final class KafkaListeners {
        private static final int STOP_SECONDS = 60;

        static void whileStopped(ApplicationContext context, Runnable action) throws InterruptedException {
            List<MessageListenerContainer> running =
                    context.getBeansOfType(KafkaListenerEndpointRegistry.class).values().stream()
                            .flatMap(registry -> registry.getListenerContainers().stream())
                            .filter(MessageListenerContainer::isRunning)
                            .toList();
            var stopped = new CountDownLatch(running.size());
            running.forEach(container -> container.stop(stopped::countDown));
            if (!stopped.await(STOP_SECONDS, TimeUnit.SECONDS)) {
                throw new IllegalStateException(
                        "A Kafka listener is still working on a record of an earlier test after " + STOP_SECONDS
                                + " s. Let it finish, or set reset = false on @EmbeddedTarry.");
            }
            action.run();
            running.forEach(MessageListenerContainer::start);
        }
    }
}
