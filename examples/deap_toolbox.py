"""Your own DEAP algorithm, with gp-modulation's language and fast evaluator."""

import operator
import random

from deap import algorithms, base, creator, gp, tools

import gp_modulation

primitives = gp_modulation.primitive_set()
creator.create("FitnessMax", base.Fitness, weights=(1.0,))
creator.create("Individual", gp.PrimitiveTree, fitness=creator.FitnessMax)

toolbox = base.Toolbox()
toolbox.register("tree", gp.genHalfAndHalf, pset=primitives, min_=1, max_=4)
toolbox.register("select", tools.selTournament, tournsize=5)
toolbox.register("mate", gp.cxOnePoint)
toolbox.register("mutate", gp.mutUniform, expr=toolbox.tree, pset=primitives)
for name in ("mate", "mutate"):
    toolbox.decorate(name, gp.staticLimit(operator.attrgetter("height"), 10))

# One call scores a whole generation, so it takes the place of DEAP's map.
toolbox.register("evaluate", gp_modulation.evaluate, settings={"task.replicas": 128})
toolbox.register("map", lambda evaluate, trees: [(score.fitness,) for score in evaluate(trees)])

if __name__ == "__main__":
    random.seed(1)
    population = [creator.Individual(toolbox.tree()) for _ in range(200)]
    best = tools.HallOfFame(1)
    algorithms.eaSimple(population, toolbox, 0.8, 0.2, ngen=12, halloffame=best, verbose=False)
    rule, hebb = gp_modulation.evaluate([best[0], "hebb"], seed=2)
    print("F =", gp_modulation.render(best[0], "infix"))
    print(f"held-out cost {rule.cost:.1f}, against Hebb's {hebb.cost:.1f}")
